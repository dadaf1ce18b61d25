"""The rule language, in which trees and rules are printed."""

from sortal.rules.parser import parse
from sortal.rules.rulebook import RuleBook

__all__ = ["RuleBook", "parse"]
