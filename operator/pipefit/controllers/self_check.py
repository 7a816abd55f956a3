"""At its start the operator says what its CRDs and its roles lack. It serves all that it can meanwhile."""

import logging
from collections.abc import Sequence

from pipefit.api.manifests.installation import (
    SCHEMA_PATH,
    UPGRADE,
    missing_definitions,
    missing_rights,
    rights,
)
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.kube.transport import Kube

logger = logging.getLogger(__name__)

_REVIEW = Kind("SelfSubjectAccessReview", "authorization.k8s.io", namespaced=False)


async def report_what_is_lacking(kube: Kube, namespaces: Sequence[str]) -> None:
    """Of several namespaces it asks about the first, since one Role is installed in all of them."""
    try:
        denied, namespace = [], next(iter(namespaces), None)
        for right in rights():
            review = await kube.ask(
                _REVIEW.path(), {"spec": {"resourceAttributes": right.attributes(namespace)}}
            )
            denied += [] if review["status"]["allowed"] else [right]
        for feature, lacking in missing_rights(denied).items():
            logger.warning("for %s, the operator lacks the right to %s", feature, lacking)
        for fault in missing_definitions(await kube.get(SCHEMA_PATH) or {}).values():
            logger.warning("%s; %s", fault, UPGRADE)
    except ApiError as error:
        logger.info("the installation could not be checked: %s", error)
