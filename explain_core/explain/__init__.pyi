from .choices import output_position as output_position
from .results import Result as Result
