"""Blackjack as an exact MDP. The deck is infinite, so a hand is described by its total and softness."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rltui.core.tasks.mdp import Outcome, TabularMDP

CARD_PROBABILITIES = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
BUST_TOTAL = 22


class Hand(NamedTuple):
    """The player's or the dealer's hand."""

    total: int = 0
    soft: bool = False  # An ace is counted as 11.
    natural: bool = False  # 21 in two cards. Not part of the observation.

    def add_card(self, card: int, is_second_card: bool = False) -> "Hand":
        """Return the hand after drawing `card`, where 1 is an ace."""
        hard_total = self.total - 10 * self.soft + card
        soft = (self.soft or card == 1) and hard_total <= 11
        return Hand(hard_total + 10 * soft, soft, is_second_card and soft and hard_total == 11)


@cache
def _compute_dealer_distribution(hand: Hand, is_second_card: bool) -> dict[Hand, float]:
    """Return the probability of each final hand, for a dealer who draws from `hand` until 17."""
    if hand.total >= 17:
        return {Hand(min(hand.total, BUST_TOTAL), natural=hand.natural): 1.0}
    probabilities: dict[Hand, float] = defaultdict(float)
    for card, probability in CARD_PROBABILITIES.items():
        for final_hand, conditional_probability in _compute_dealer_distribution(
            hand.add_card(card, is_second_card), False
        ).items():
            probabilities[final_hand] += probability * conditional_probability
    return probabilities


def _compute_reward(env: Any, hand: Hand, dealer: Hand) -> float:
    reward = 1.0 if dealer.total == BUST_TOTAL else float(np.sign(hand.total - dealer.total))
    if hand.natural and env.sab:
        return reward if dealer.natural else 1.0
    return 1.5 if hand.natural and env.natural and reward == 1 else reward


def create_mdp(env: Any) -> TabularMDP:
    """Create the MDP for the rules of the unwrapped `env`. Action 0 is stick and action 1 is hit."""
    # Naturals come first: they share an observation with a soft 21, and a planner's later row takes precedence.
    soft_hands = [Hand(total, soft=True) for total in range(12, 22)]
    hands = [Hand(21, soft=True, natural=True), *soft_hands, *(Hand(total) for total in range(4, 32))]
    state_indices = {state: index for index, state in enumerate(product(hands, CARD_PROBABILITIES))}
    table: list[list[Outcome]] = []
    for (hand, dealer_card), index in state_indices.items():
        if hand.total >= BUST_TOTAL:
            table += [[(1.0, index, 0.0, True)]] * 2
            continue
        dealer_distribution = _compute_dealer_distribution(Hand().add_card(dealer_card), True)
        stick_outcomes = [
            (probability, index, _compute_reward(env, hand, dealer), True)
            for dealer, probability in dealer_distribution.items()
        ]
        hit_outcomes = []
        for card, probability in CARD_PROBABILITIES.items():
            next_hand = hand.add_card(card)
            is_bust = next_hand.total >= BUST_TOTAL
            hit_outcomes.append((probability, state_indices[next_hand, dealer_card], -float(is_bust), is_bust))
        table += [stick_outcomes, hit_outcomes]

    initial_distribution = np.zeros(len(state_indices))
    for first_card, second_card, dealer_card in product(CARD_PROBABILITIES, repeat=3):
        hand = Hand().add_card(first_card).add_card(second_card, is_second_card=True)
        probability = CARD_PROBABILITIES[first_card] * CARD_PROBABILITIES[second_card] * CARD_PROBABILITIES[dealer_card]
        initial_distribution[state_indices[hand, dealer_card]] += probability
    observations = np.array([(hand.total, dealer_card, hand.soft) for hand, dealer_card in state_indices], float)
    return TabularMDP.from_outcomes(table, initial_distribution, observations)
