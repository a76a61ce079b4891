from .scorecard import DIALECTS as DIALECTS
from .scorecard import multiplies as multiplies
from .scorecard import why_no_points as why_no_points
from .scorecard import why_no_scorecard as why_no_scorecard
from .sign_off import Decision as Decision
from .sign_off import Event as Event
from .sign_off import Generation as Generation
from .spreadsheet_text import csv_bytes as csv_bytes
