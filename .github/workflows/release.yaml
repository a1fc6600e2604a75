# Publishes the image and the chart for a tag such as v0.1.0, as <REGISTRY>/<owner>/seawall and
# oci://<REGISTRY>/<owner>/charts/seawall. Set the repository variable REGISTRY to the registry's host. GitHub's own
# registry needs nothing more; another needs the variable REGISTRY_USER and the secret REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check the tag against the chart, and name what is published
        run: |
          version=$(yq .appVersion manifests/chart/Chart.yaml)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but the version is $version." >&2
            exit 1
          fi
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "PREFIX=${REGISTRY:?Set the repository variable REGISTRY}/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_ENV"
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Publish the image
        run: docker buildx build --platform linux/amd64,linux/arm64 --tag "$PREFIX/seawall:$VERSION" --push .
      - uses: azure/setup-helm@v4
      - name: Publish the chart, pointing at that image
        run: |
          yq --inplace '.image.repository = strenv(PREFIX) + "/seawall"' manifests/chart/values.yaml
          helm package manifests/chart
          helm push "seawall-$VERSION.tgz" "oci://$PREFIX/charts"
