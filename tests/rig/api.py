"""A small Kubernetes client for arranging and inspecting objects. It shares no code with the controller's."""

import contextlib
import json
import threading

from tests.rig.process import local_session

GROUPS = {
    "apiservices": "apis/apiregistration.k8s.io/v1",
    "bulkheads": "apis/seawall.dev/v1alpha1",
    "clusterbulkheads": "apis/seawall.dev/v1alpha1",
    "deployments": "apis/apps/v1",
    "horizontalpodautoscalers": "apis/autoscaling/v2",
    "leases": "apis/coordination.k8s.io/v1",
    "poddisruptionbudgets": "apis/policy/v1",
    "replicasets": "apis/apps/v1",
    "scalingpolicies": "apis/seawall.dev/v1alpha1",
    "selfsubjectaccessreviews": "apis/authorization.k8s.io/v1",
    "statefulsets": "apis/apps/v1",
}


class Refused(Exception):
    """The API server answered with an error."""

    def __init__(self, response):
        super().__init__(f"{response.status_code}: {response.text}")
        self.status = response.status_code


class NotFound(Refused, LookupError):
    pass


def path(plural, namespace=None, name=None):
    """Where objects live. `name` may end in a subresource, and a custom `plural` is `group/version/plural`."""
    base = f"apis/{plural}" if "/" in plural else f"{GROUPS.get(plural, 'api/v1')}/{plural}"
    group, _, plural = base.rpartition("/")
    return "/".join(filter(None, [group, namespace and f"namespaces/{namespace}", plural, name]))


class Api:
    def __init__(self, url, certificate, token):
        self.url = url
        self.session = local_session()
        self.session.verify = str(certificate)
        self.session.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, where, body=None, content_type="application/json", **parameters):
        headers = {"Content-Type": content_type}
        url = f"{self.url}/{where}"
        response = self.session.request(method, url, json=body, headers=headers, params=parameters, timeout=60)
        if not response.ok:
            raise (NotFound if response.status_code == 404 else Refused)(response)
        return response

    def get(self, where, **parameters):
        return self.request("GET", where, **parameters).json()

    def create(self, where, body, **parameters):
        return self.request("POST", where, body, fieldValidation="Strict", **parameters).json()

    def patch(self, where, body, **parameters):
        return self.request("PATCH", where, body, "application/merge-patch+json", **parameters).json()

    def delete(self, where, **parameters):
        self.request("DELETE", where, **parameters)

    def allowed(self, verb, group, resource, namespace=None):
        """Whether RBAC gives this identity the right. No namespace means in all of them."""
        resource, _, subresource = resource.partition("/")
        right = {"verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace}
        review = self.create(path("selfsubjectaccessreviews"), {"spec": {"resourceAttributes": right}})
        return review["status"]["allowed"]


class Watch:
    """Calls `on_change(type, object)` from a thread for what exists and for each change, across server restarts.

    The objects that exist have been reported by the time it is made.
    """

    def __init__(self, api, where, on_change, **parameters):
        self._api, self._where, self._on_change, self._parameters = api, where, on_change, parameters
        self._closed = threading.Event()
        self._known = {}
        self._version = self._list()
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self):
        self._closed.set()

    def _list(self):
        listing = self._api.get(self._where, **self._parameters)
        present = {item["metadata"]["uid"] for item in listing["items"]}
        for uid in self._known.keys() - present:
            self._report("DELETED", self._known[uid])
        for item in listing["items"]:
            self._report("ADDED", item)
        return listing["metadata"]["resourceVersion"]

    def _follow(self):
        while not self._closed.is_set():
            with contextlib.suppress(OSError, Refused):  # Also once the certificate has been removed.
                self._version = self._version or self._list()
                self._stream()
            self._closed.wait(0.1)

    def _stream(self):
        parameters = {**self._parameters, "watch": 1, "resourceVersion": self._version, "timeoutSeconds": 30}
        url = f"{self._api.url}/{self._where}"
        with self._api.session.get(url, params=parameters, stream=True, timeout=45) as response:
            response.raise_for_status()
            for line in response.iter_lines(chunk_size=None):
                event = json.loads(line)
                if event["type"] == "ERROR" or self._closed.is_set():
                    self._version = None
                    return
                self._version = event["object"]["metadata"]["resourceVersion"]
                self._report(event["type"], event["object"])

    def _report(self, change, item):
        if change == "DELETED":
            self._known.pop(item["metadata"]["uid"], None)
        else:
            self._known[item["metadata"]["uid"]] = item
        self._on_change(change, item)
