"""All that is known of a model besides its trees."""

from dataclasses import dataclass, field

from explain_core.data.schema import Schema
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter, InputRules
from explain_core.models.link import Link
from explain_core.models.origins import Adopted, Origin


@dataclass(frozen=True)
class Description:
    """What a model takes, what it gives and where it came from. Its file stores this as JSON."""

    library: str
    schema: Schema
    link: Link
    input_rules: InputRules
    trees: int
    origin: Origin = field(default_factory=Adopted)

    def open(self, trees: bytes) -> Adapter:
        """Load the library's own model from what `Model.dump` gave."""
        library = ADAPTERS[self.library]
        with library.refusing("open this model"):
            return library.load(trees).bind(self.schema.features, self.input_rules)
