"""`--help`, with the common options first and the rest under headings."""

import re
from typing import Any

from typer.core import TyperCommand

_FIRST = "Options"
_GROUPS = {
    _FIRST: "output text label precision embed method methods",
    "Reading DATA": "id sheet encoding label_separator single_label row_weight date_order",
    "Estimating": "group time validation ratio_held_out",
    "Deciding": (
        "min_confidence fallback label_thresholds label_precision never implies thresholds "
        "optimize class_weight"
    ),
    "Labels and rules": "label_map rename ignore rules rules_as describe like",
    "Private data": "mask mask_numbers strip_quotes",
    "Terms and weights": (
        "ngrams char_ngrams word_share min_df tf idf normalize lowercase punctuation stop_words "
        "stem field_weight"
    ),
    "Reduction": "select scope features_kept wrapper_step collocations lsi clusters",
    "Each method's own": (
        "alpha c ratio_power k metric vote power chi_power beta gamma epochs rate average "
        "balanced hidden prune"
    ),
    "Resources": "threads memory cluster max_size seed",
}
_HEADINGS = {name: heading for heading, names in _GROUPS.items() for name in names.split()}
_MANY = 25  # options. With fewer, only those of reading and of resources stand apart


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (p for p in self.get_params(ctx) if p.param_type_name == "argument")
        return [*(str(argument.metavar) for argument in arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters, common = self.get_params(ctx), _GROUPS[_FIRST].split()
        is_long = len(parameters) > _MANY
        if not is_long:  # where --embed only says where a model's encoder is
            common.remove("embed")
        places = {name: place for place, name in enumerate(common)}
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *_GROUPS)}
        for parameter in sorted(parameters, key=lambda p: places.get(p.name or "", len(places))):
            if not (record := parameter.get_help_record(ctx)):
                continue
            name, heading = record[0], _HEADINGS.get(parameter.name or "", _FIRST)
            if not is_long and heading not in ("Reading DATA", "Resources"):
                heading = _FIRST
            if parameter.param_type_name == "argument":
                name, heading = str(parameter.metavar), "Arguments"
            sections[heading].append((name, _without_range(record[1])))
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _without_range(text: str) -> str:
    """Typer adds such as "[x>=1; required]", which the usage line and any error say better."""
    return re.sub(r"(; |(?<=\[))((\d+<=)?x[<>]=\d+|required)", "", text).replace("  []", "")
