import subprocess

import pytest
import yaml
from typer.testing import CliRunner

from seawall.cli import app
from seawall.errors import InputError
from seawall.validation import load_resources
from tests.rig.programs import SEAWALL

POLICY = """\
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  minReplicas: 3
  maxReplicas: 10
  signals:
    - name: http
      requestRate:
        query: sum(rate(requests_total[1m]))
        targetPerReplica: 80
"""
RIVAL = POLICY.replace("{name: web,", "{name: rival,")
BULKHEAD = """\
apiVersion: seawall.dev/v1alpha1
kind: Bulkhead
metadata: {name: db, namespace: shop}
spec:
  capacity: 30
  members: [{policy: web, costPerReplica: 10}]
"""
DEPLOYMENT = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 3\n"
HPA = """\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
"""


@pytest.fixture
def validate(tmp_path, monkeypatch):
    """Validates a folder of these files, and gives the exit code and the lines printed."""
    monkeypatch.chdir(tmp_path)

    def run(*options, **files):
        for name, text in files.items():
            file = tmp_path / (name if "." in name else f"{name}.yaml")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        result = CliRunner().invoke(app, ["validate", *options, "."], catch_exceptions=False)
        return result.exit_code, result.output.splitlines()

    return run


def test_valid_resources_are_counted(validate):
    assert validate(a=POLICY, b=BULKHEAD) == (0, ["Valid: 1 policy and 1 Bulkhead in 2 files."])


def test_every_wrong_field_is_reported_at_once(validate):
    broken = (
        POLICY.replace("maxReplicas: 10", "maxReplicas: 10\n  mode: observe\n  scaleIn: {sustainedFor: 300}")
        .replace("[1m]))", "[1m])")
        .replace("targetPerReplica", "targetPerReplca")
        .replace("namespace", "namspace")
    )
    code, lines = validate(a=broken, b="a: [\n")
    expected = [
        "a.yaml:3: metadata.namspace: unknown field; did you mean namespace?",
        "a.yaml:8: spec.mode: must be 'Active' or 'Observe', not \"observe\"; did you mean Observe?",
        "a.yaml:9: spec.scaleIn.sustainedFor: 300 is not a duration",
        "a.yaml:13: spec.signals[0].requestRate.query: not valid PromQL",
        "a.yaml:14: spec.signals[0].requestRate.targetPerReplca: unknown field; did you mean targetPerReplica?",
        "b.yaml:1: not valid YAML",
    ]
    assert (code, lines.pop()) == (1, "Invalid: 6 errors in 2 files.")
    for line, start in zip(lines, expected, strict=True):
        assert line.startswith(f"error: {start}")


@pytest.mark.parametrize(
    ("right", "wrong", "field"),
    [
        ("ScalingPolicy", "ScalingPolcy", "kind"),
        ("ScalingPolicy", "scalingpolicy", "kind"),
        ("ScalingPolicy", "Autoscaler", "kind"),
        ("kind:", "Kind:", "kind"),
        ("v1alpha1", "v1", "apiVersion"),
        ("seawall.dev", "seawall.io", "apiVersion"),
        ("seawall.dev", "sewall.dev", "apiVersion"),
        ("seawall.dev/v1alpha1", "apps/v1", "apiVersion"),
        ("apiVersion", "apiversion", "apiversion"),
    ],
)
def test_a_near_miss_of_our_kind_or_version_is_an_error(validate, right, wrong, field):
    code, lines = validate(a=POLICY.replace(right, wrong))
    assert code == 1
    assert f": {field}: " in lines[0]


def test_whatever_else_is_in_a_gitops_tree_is_passed_over(validate):
    assert validate(
        deployment=DEPLOYMENT + "  replicas: 4\n",
        aws="apiVersion: applicationautoscaling.services.k8s.aws/v1alpha1\nkind: ScalingPolicy\n",
        template="{{- if .Values.on }}\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n{{- end }}\n",
        patch="- op: add\n  value: !Ref x\n",
        empty="",
    ) == (0, ["Nothing to check: no ScalingPolicy or Bulkhead found in 5 files."])


def test_a_template_of_our_own_kind_is_told_to_be_rendered(validate):
    code, lines = validate(a=POLICY.replace("10", "{{ .Values.most }}"))
    assert code == 1
    assert "helm template CHART | seawall validate -" in lines[0]


def test_a_bare_list_of_policies_is_an_error(validate):
    code, lines = validate(a=yaml.safe_dump([yaml.safe_load(POLICY)]))
    assert code == 1
    assert "separate the resources with ---" in lines[0]


def test_what_kubectl_get_prints_is_valid(validate):
    policy = yaml.safe_load(POLICY) | {"status": {"desiredReplicas": 4}}
    policy["metadata"] |= {"uid": "1", "creationTimestamp": None, "managedFields": []}
    policy["spec"]["scaleIn"] = None
    assert validate(a=yaml.safe_dump({"kind": "List", "items": [policy]})) == (0, ["Valid: 1 policy in 1 file."])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (POLICY, "b.yaml:3: metadata.name: the ScalingPolicy shop/web is already defined at a.yaml:1"),
        (RIVAL, "b.yaml:5: spec.scaleTargetRef: the policy rival and the policy web (a.yaml:1) have the same target"),
        (RIVAL.replace("80", "-1"), "have the same target"),
        (BULKHEAD.replace("30", "29"), "b.yaml:5: spec.capacity: the members' minReplicas need 30 units"),
    ],
)
def test_conflicts_between_files_are_errors(validate, other, message):
    code, lines = validate(a=POLICY, b=other)
    assert code == 1
    assert message in lines[0]


@pytest.mark.parametrize(
    "other",
    [
        RIVAL.replace("shop", "staging"),
        RIVAL.replace("{name: web}", "{kind: StatefulSet, name: web}"),
        DEPLOYMENT.replace("{name: web}", "{name: web, namespace: staging}"),
        DEPLOYMENT.replace("replicas: 3", "paused: false"),
    ],
)
def test_what_only_looks_alike_is_no_conflict(validate, other):
    assert validate("--strict", a=POLICY, b=other)[0] == 0


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (DEPLOYMENT, "b.yaml:5: spec.replicas: every apply resets the count that the policy web (a.yaml:1) sets"),
        (HPA, "b.yaml:5: spec.scaleTargetRef: the HorizontalPodAutoscaler old has the same target"),
        (RIVAL + "  mode: Observe\n", "b.yaml:5: spec.scaleTargetRef: the policy rival and the policy web"),
        (BULKHEAD.replace("web", "webb"), "b.yaml:6: spec.members[0].policy: no policy shop/webb is in these files"),
    ],
)
def test_warnings_fail_only_a_strict_run(validate, other, message):
    code, lines = validate(a=POLICY, b=other)
    assert code == 0
    assert lines[0].startswith(f"warning: {message}")
    assert validate("--strict")[0] == 1


def test_observing_beside_an_hpa_is_what_observing_is_for(validate):
    assert validate("--strict", a=POLICY + "  mode: Observe\n", b=HPA)[0] == 0


def test_a_pin_that_cannot_be_read_is_an_error(validate):
    code, lines = validate(a=POLICY.replace("shop}", "shop, annotations: {seawall.dev/pin: '20'}}"))
    assert code == 1
    assert "is not a pin" in lines[0]


def test_standard_input_is_read_and_a_missing_path_is_bad_usage():
    piped = subprocess.run([SEAWALL, "validate", "-"], input=POLICY + "  x: 1\n", capture_output=True, text=True)
    assert (piped.returncode, piped.stdout[:26]) == (1, "error: <stdin>:13: spec.x:")
    missing = subprocess.run([SEAWALL, "validate", "absent.yaml"], capture_output=True, text=True)
    assert (missing.returncode, missing.stderr) == (2, "error: absent.yaml: no such file or folder\n")


def test_other_commands_get_the_resources_or_every_error(tmp_path):
    file = tmp_path / "a.yaml"
    file.write_text(f"{BULKHEAD}---\n{POLICY}")
    resources = load_resources([file])
    assert (len(resources.bulkheads), resources.document_of(resources.policies[0]).first_line) == (1, 8)
    file.write_text(POLICY.replace("80", "0").replace("10", "x"))
    with pytest.raises(InputError, match=r"maxReplicas.*\n.*targetPerReplica"):
        load_resources([file])


PATCH = "apiVersion: seawall.dev/v1alpha1\nkind: ScalingPolicy\nmetadata: {name: web}\nspec:\n  maxReplicas: 50\n"
OVERLAYS = {
    "base/kustomization": "resources: [policy.yaml]",
    "base/policy": POLICY,
    "prod/kustomization": "namespace: prod\nresources: [../base, extra.yaml]\npatches: [{path: patch.yaml}]",
    "prod/patch": PATCH,
    "prod/extra": RIVAL.replace("{name: web}", "{name: other}"),
    "test/kustomization": "resources: [../base, extra.yaml]\npatchesStrategicMerge: [patch.yaml]",
    "test/patch": PATCH + "  $patch: delete\n",
    "test/extra": RIVAL.replace("{name: web}", "{name: other}"),
}


def test_overlays_and_their_patches_are_not_conflicts(validate):
    assert validate("--strict", **OVERLAYS) == (0, ["Valid: 3 policies and 2 patches in 8 files."])


def test_a_patch_is_known_for_one_when_it_is_checked_alone(validate):
    validate(**OVERLAYS)
    assert CliRunner().invoke(app, ["validate", "prod/patch.yaml"]).output == "Valid: 1 patch in 1 file.\n"


def test_the_fields_that_a_patch_gives_are_checked(validate):
    _, lines = validate(**OVERLAYS | {"prod/patch": PATCH.replace("maxReplicas", "maxReplica")})
    assert lines[:-1] == ["error: prod/patch.yaml:5: spec.maxReplica: unknown field; did you mean maxReplicas?"]


def test_an_overlay_conflicts_with_its_base_in_the_namespace_that_it_imposes(validate):
    _, lines = validate(**OVERLAYS | {"prod/extra": RIVAL.replace("shop", "elsewhere")})
    assert len(lines) == 2
    assert (
        "prod/extra.yaml:5: spec.scaleTargetRef: the policy rival and the policy web (base/policy.yaml:1)" in lines[0]
    )


def test_kustomizations_that_include_each_other_end(validate):
    files = {"kustomization": "resources: [a]", "a/kustomization": "namePrefix: x\nresources: [../a, p.yaml]"}
    assert validate(**files, **{"a/p": POLICY})[0] == 0


def test_a_copy_for_each_environment_is_only_a_warning(validate):
    code, lines = validate(**{"prod/web": POLICY, "test/web": POLICY})
    assert code == 0
    assert "if the folders are for different clusters" in lines[0]
    with pytest.raises(InputError, match="already defined"):
        load_resources(["."])


def test_a_helm_chart_passes_and_its_policies_are_said_to_be_unchecked(validate):
    chart = {"c/Chart": "name: c", "c/templates/p": POLICY.replace("{name: web}", '{name: "{{ .Release.Name }}"}')}
    code, lines = validate(**chart, **{"tsconfig.json": '{\n  // why: so\n  "a": 1 "b"\n}'})
    assert code == 0
    assert lines[0].startswith("warning: c/templates/p.yaml: a template cannot be checked")


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("schedules: [{name: a, start: '0 8', duration: 1h, minReplicas: 1}]", '"0 8" is not a cron expression'),
        ("breakers: [{name: a b, envoy: {metricLabels: {a: b}}}]", '"a b" is not a name'),
        ("breakers: [{name: a, envoy: {metricLabels: {a-b: b}}}]", '"a-b" is not a Prometheus label name'),
        ("breakers: [{name: a, custom: {query: up, states: {one: open}}}]", '"one" is not a number'),
    ],
)
def test_a_pattern_is_put_in_words(validate, addition, message):
    assert message in validate(a=f"{POLICY}  {addition}\n")[1][0]


@pytest.mark.parametrize(
    ("timing", "lifts"),
    [
        ("start: '15 * * * *', end: '15 * * * *'", False),
        ("start: '0 8 * * *', end: '0 8 * * MON-FRI'", False),
        ("start: '*/5 * * * *', end: '0 * * * *'", False),
        ("start: '0 8 * * *', duration: 1d", False),
        ("start: '0 8 * * MON', end: '0 8 * * SAT'", True),
        ("start: '0 8 * 1-11 *', end: '0 8 * * *'", True),
        ("start: '0 0 * * MON-FRI', duration: 1d", True),
        ("start: '0 0 29 2 *', duration: 2d", True),
    ],
)
def test_a_schedule_whose_floor_never_lifts_is_an_error(validate, timing, lifts):
    code, lines = validate(a=f"{POLICY}  schedules: [{{name: a, {timing}, minReplicas: 9}}]\n")
    assert (code, "the floor never lifts" in lines[0]) == ((0, False) if lifts else (1, True))


def test_a_name_must_leave_room_for_that_of_its_flags(validate):
    long = POLICY.replace("{name: web,", f"{{name: {'a' * 248},")
    flags = "  whenOverloaded: {flags: {extras: {normal: true, degraded: false}}}\n"
    assert validate(a=long)[0] == validate(a=long.replace("aa", "a", 1) + flags)[0] == 0
    assert "metadata.name: may be at most 247 characters" in validate(a=long + flags)[1][0]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("avg(rate(requests_total[1m]))", "an average over pods"),
        ("histogram_quantile(0.9, sum by (le) (rate(t_bucket[1m])))", "a latency"),
    ],
)
def test_a_query_that_would_mislead_gets_a_warning(validate, query, message):
    code, lines = validate(a=POLICY.replace("sum(rate(requests_total[1m]))", query))
    assert code == 0
    assert lines[0].startswith("warning: a.yaml:11: spec.signals[0].requestRate.query: ")
    assert message in lines[0]


def test_a_utilization_may_be_an_average(validate):
    assert validate("--strict", a=f"{POLICY}        utilizationQuery: avg(busy_share)\n")[0] == 0


JOBS = POLICY.replace("requestRate", "queueDepth").replace("targetPerReplica: 80", "throughputPerReplica: 0.005556")
WORKER = DEPLOYMENT.replace("  replicas: 3\n", "  selector: {}\n  template:\n    spec:\n      containers: []\n")


def test_a_job_that_outlasts_the_grace_period_gets_a_warning(validate):
    _, lines = validate(a=JOBS, b=WORKER)
    assert lines[0].startswith(
        "warning: b.yaml:7: spec.template.spec.terminationGracePeriodSeconds: a pod has 30s (the"
    )
    assert "takes 3m or more" in lines[0]
    assert validate("--strict", b=f"{WORKER}      terminationGracePeriodSeconds: 179\n")[0] == 1
    assert validate("--strict", b=f"{WORKER}      terminationGracePeriodSeconds: 180\n")[0] == 0
    assert validate("--strict", a=JOBS.replace("0.005556", "5"), b=WORKER)[0] == 0


def test_a_grace_period_that_a_patch_sets_counts(validate):
    patch = DEPLOYMENT.replace("replicas: 3", "template: {spec: {terminationGracePeriodSeconds: 600}}")
    kustomization = "resources: [a.yaml, b.yaml]\npatches: [{path: c.yaml}]"
    assert validate("--strict", a=JOBS, b=WORKER, c=patch, kustomization=kustomization)[0] == 0


def test_a_long_chain_of_kustomizations_is_refused(validate):
    with pytest.raises(InputError, match="0: starts a chain of more than the limit of 100 kustomizations"):
        validate(**{f"{n}/kustomization": f"resources: [../{n + 1}]" for n in range(150)})


def test_kustomizations_that_double_at_each_level_are_refused(validate, monkeypatch):
    monkeypatch.setattr("seawall.validation.kustomize.MAX_PLACEMENTS", 1000)
    levels = {
        f"{side}{n}/kustomization": f"namePrefix: {side}\nresources: [../a{n + 1}, ../b{n + 1}]"
        for n in range(40)
        for side in "ab"
    }
    with pytest.raises(InputError, match="more than the limit of 1,000 times"):
        validate(**levels)


def test_folders_that_are_nested_too_deeply_are_refused(validate):
    with pytest.raises(InputError, match="nested deeper than the limit of 100"):
        validate(**{"d/" * 102 + "a": POLICY})


def test_closed_standard_input_is_named():
    done = subprocess.run(["sh", "-c", '"$0" validate - <&-', SEAWALL], capture_output=True, text=True)
    assert (done.stdout.split(";")[0], done.stderr) == ("error: <stdin>: standard input is closed", "")


CLUSTER_BULKHEAD = """\
apiVersion: seawall.dev/v1alpha1
kind: ClusterBulkhead
metadata: {name: db}
spec:
  capacity: 60
  members: [{namespace: shop, policy: web, costPerReplica: 10}, {namespace: bank, policy: web, costPerReplica: 10}]
"""
TEAMS = {
    "shop/kustomization": "resources: [web.yaml]",
    "shop/web": POLICY,
    "bank/kustomization": "namespace: bank\nresources: [web.yaml]",
    "bank/web": POLICY,
    "platform/kustomization": "namespace: platform\nresources: [db.yaml]",
}


def test_a_cluster_bulkhead_counts_the_floors_of_every_teams_kustomization(validate):
    valid = "Valid: 2 policies and 1 ClusterBulkhead in 6 files."
    assert validate("--strict", **TEAMS, **{"platform/db": CLUSTER_BULKHEAD}) == (0, [valid])
    assert "minReplicas need 60 units" in validate(**{"platform/db": CLUSTER_BULKHEAD.replace("60", "59")})[1][0]
    assert "no policy bang/web" in validate(**{"platform/db": CLUSTER_BULKHEAD.replace("bank", "bang")})[1][0]


def test_a_cluster_bulkheads_name_is_unique_whatever_namespace_its_file_names(validate):
    _, lines = validate(a=CLUSTER_BULKHEAD, b=CLUSTER_BULKHEAD.replace("{name: db}", "{name: db, namespace: x}"))
    assert "error: b.yaml:3: metadata.name: the ClusterBulkhead db is already defined at a.yaml:1" in lines


def test_other_kinds_that_start_with_cluster_are_not_ours(validate):
    assert validate(a="kind: Cluster\n", b="kind: ClusterRole\n", c="kind: ClusterIssuer\n")[0] == 0
