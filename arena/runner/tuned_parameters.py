"""Completes an event from what its bots have declared."""

from collections.abc import Mapping
from dataclasses import replace

from arena import log
from arena.config.event import Event
from arena.config.tuning import what_to_tune
from arena.errors import BadInput
from referee.core.params import Declared


def with_declared(event: Event, declared: Mapping[str, Mapping[str, Declared]]) -> Event:
    """`declared` is by bot. Raises BadInput."""
    if event.format != "tune" or event.tuned:
        return event
    player = event.entrants[0].player
    own, is_uci = declared[player.name], player.program.transport == "uci"
    try:
        tuned = what_to_tune(event.tune, own, player.params, is_uci)
    except BadInput as error:
        raise BadInput(f"{player.name} {error}") from None
    for each in tuned:
        is_declared_whole = each.name in own and own[each.name].whole
        if each.whole and not is_declared_whole and (own or each.max - each.min < 5):
            log.info(
                "whole_parameter",
                f"{each.name} is tuned in whole numbers. For fractions, write {each.start:.1f}.",
            )
    return replace(event, tuned=tuned)
