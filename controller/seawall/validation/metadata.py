"""What the models pass over in a resource's metadata, but a person may have got wrong."""

from collections.abc import Iterator

from seawall.api.base import Metadata
from seawall.api.names import PIN_ANNOTATION
from seawall.api.pin import Pin
from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.spelling import did_you_mean

_SERVER_FIELDS = (
    "generateName selfLink uid resourceVersion generation creationTimestamp deletionTimestamp "
    "deletionGracePeriodSeconds ownerReferences finalizers managedFields"
)
_FIELDS = {*Metadata.model_fields, *_SERVER_FIELDS.split()}


def metadata_errors(document: Document) -> Iterator[InputError]:
    metadata = document.data.get("metadata")
    if not isinstance(metadata, dict):
        return
    for index, key in enumerate(key for key in metadata if key not in _FIELDS):
        hint = did_you_mean(key, _FIELDS) if index < len(_FIELDS) else ""
        yield document.error(("metadata", key), f"unknown field{hint}")
    annotations = metadata.get("annotations")
    if isinstance(annotations, dict) and isinstance(pin := annotations.get(PIN_ANNOTATION), str):
        try:
            Pin.parse(pin)
        except ValueError as error:
            yield document.error(("metadata", "annotations", PIN_ANNOTATION), str(error))
