"""A candidate takes the served model's place, if its check passes or the user insists."""

from dataclasses import replace
from typing import NamedTuple

from sortal.base.errors import SortalError
from sortal.base.files import locked
from sortal.base.wording import plural
from sortal.classifier.classifier import Classifier
from sortal.evaluation.installing import install
from sortal.evaluation.promotion import Promotion
from sortal.web.exchange import Refusal
from sortal.web.workbench.bench import Workbench
from sortal.web.workbench.teaching import Job


class Publication(NamedTuple):
    published: bool
    check: Promotion | None
    unchecked: str | None  # what the check cannot vouch for
    previous: str | None  # the rollback copy


def publish(bench: Workbench, candidate: str, force: bool) -> Publication:
    review, served, path = bench.review, bench.served, bench.served.path
    if not review or not review.classifier or review.classifier.model_id != candidate:
        raise Refusal(409, "A newer candidate has come. Look at it, and publish again.")
    with locked(path):
        served.refresh()
        if bench.version.model_id != review.version.model_id:
            raise Refusal(409, "The served model has changed. Wait for the next candidate.")
        found, unchecked = _checked(bench, review.job, review.classifier)
        if not force and (unchecked or (found and found.regressions)):
            return Publication(False, found, unchecked, None)
        if base := review.job.base:
            bench.keep_base(base.classifier, candidate)
        if path.exists() and not served.fault:
            previous = install(review.classifier, path).name
            found = found and replace(found, promoted=True, previous=previous)
        else:  # a damaged file is not worth the place of the last good copy
            review.classifier.save(path)
            previous = None
    served.refresh()
    bench.retire_rules()
    return Publication(True, found, unchecked, previous)


def _checked(
    bench: Workbench, job: Job, candidate: Classifier
) -> tuple[Promotion | None, str | None]:
    """The candidate against the served model, and what that cannot vouch for."""
    found, unchecked = None, None
    if job.served:
        try:
            found = bench.check(job, candidate)
        except SortalError as error:
            unchecked = str(error)
    if job.lost:
        unchecked = (
            f"The served model knows {plural(job.lost, 'document')} that the workbench lacks, "
            f"and cannot learn more. The candidate is without them. {unchecked or ''}"
        ).strip()
    return found, unchecked
