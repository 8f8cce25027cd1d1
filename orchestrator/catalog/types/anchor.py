from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType


class Anchor(ResourceType):
    """Does nothing, and passes on order and refresh whatever tags select.

    ```puppet
    anchor { 'app::begin': } -> notify { 'starting': }
    ```
    """

    name = "anchor"
    platforms = ("posix", "windows")
    attributes = {"name": Attribute("Its name.", checks.text)}

    def provider(self, resource: CheckedResource) -> None:
        return None


TYPES = [Anchor()]
