"""Files of another XGBoost, which the installed one may misread without a word, or crash on."""

import re

from explain_core.errors import InputError

Version = tuple[int, int]
_NEWEST_KNOWN = (3, 5)
_LISTED_SCORES, _LEAF_WEIGHTS = (3, 1), (3, 2)  # the first versions that write these
# Each pattern covers JSON and Universal Binary JSON, where a text follows its length in 8 bytes.
_BASE_SCORE = re.compile(rb'(base_score(?:":\s*"|SL.{8}))\[([-+.,\dEe ]*)\]', re.DOTALL)
_LEVEL_NAMES = re.compile(rb'"values":|L\0{7}\x06values')
_VECTOR_LEAVES = re.compile(rb'size_leaf_vector(":\s*"|SL\0{7}.)([2-9]|1\d)')


def readable(content: bytes, installed: Version) -> bytes:
    """A model's file in a form that the installed XGBoost reads rightly, or else a refusal."""
    written = _version_of(content)
    origin = "This file comes from XGBoost {}.{}, and the installed {}.{} cannot read it rightly."
    origin = origin.format(*written, *installed)
    too_new = InputError(
        f"{origin} Install that XGBoost (from 3.3 it needs Python 3.12), or train with this one."
    )
    changed = b"weight_drop" in content or b"utf8_bytes" in content or written > _NEWEST_KNOWN
    if written > installed and changed and written > _LEAF_WEIGHTS:
        raise too_new
    if (written < _LEAF_WEIGHTS) != (installed < _LEAF_WEIGHTS) and _VECTOR_LEAVES.search(content):
        raise InputError(f"{origin} Train it again, or without multi_strategy='multi_output_tree'.")
    if not installed < _LISTED_SCORES <= written:
        return content

    def single(match: re.Match[bytes]) -> bytes:
        """Given a list, an older XGBoost starts from 0.5."""
        first, *others = match[2].split(b",")
        if any(float(other) != float(first) for other in others):
            raise too_new
        is_text = match[1].endswith(b'"')
        return (match[1] if is_text else b"base_scoreSL" + len(first).to_bytes(8)) + first

    if _LEVEL_NAMES.search(content):
        raise too_new
    return _BASE_SCORE.sub(single, content)


def _version_of(content: bytes) -> Version:
    ending = content[-200:]
    if text := re.search(rb'"version":\s*\[\s*(\d+),\s*(\d+)', ending):
        return int(text[1]), int(text[2])
    if binary := re.search(rb"version\[#L\0{7}\x03i(.)i(.)", ending, re.DOTALL):
        return ord(binary[1]), ord(binary[2])
    raise InputError("This XGBoost file is incomplete. Save the model again.")
