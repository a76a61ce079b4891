"""All that is known of a model besides its trees."""

from dataclasses import dataclass, field

from explain_core.data.schema import Schema
from explain_core.models.bands import Bands
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter, InputRules
from explain_core.models.link import Link
from explain_core.models.matrix import library_features
from explain_core.models.operating import Cutoff, Margins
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
    power: float | None = None  # of a Tweedie loss: 1 is Poisson, and 2 is gamma
    notes: tuple[str, ...] = ()  # what was assumed in reading a model that was trained elsewhere
    bands: Bands | None = None
    cutoff: Cutoff | None = None
    margins: Margins | None = None

    def open(self, trees: bytes) -> Adapter:
        """Load the library's own model from what `Model.dump` gave."""
        library = ADAPTERS[self.library]
        with library.refusing("open this model"):
            adapter = library.load(trees)
        adapter.content = trees
        return adapter.bind(library_features(self.schema), self.input_rules)
