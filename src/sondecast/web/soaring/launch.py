"""One launch: its days, one day in every model, and its windgrams."""

import dataclasses
from contextlib import suppress
from datetime import UTC, date, datetime, time

from msgspec.structs import replace

from sondecast import chart
from sondecast.chart import captions
from sondecast.chart.selection import judge
from sondecast.chart.theme import ThemeName
from sondecast.contract.profile import Profile
from sondecast.day.steps import LocalDays
from sondecast.reader import AbsentError
from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings
from sondecast.soaring.findings.situation import Situation
from sondecast.units import UNITS
from sondecast.web.responses import refusal
from sondecast.web.soaring.board import bare_launch
from sondecast.web.soaring.choices import LEAD_MODEL, Choices
from sondecast.web.soaring.documents import Fact, LaunchDay, LaunchIndex, ModelDay, Reason
from sondecast.web.soaring.earlier import archived_run, covered_share, last_word_on
from sondecast.web.soaring.edition import Edition, Forecasts
from sondecast.web.soaring.hours import hour_of
from sondecast.web.soaring.outlines import (
    launch_of,
    outline_of,
    run_of,
    second_opinions,
    with_labels,
)

USUAL_WIDTH_PX = 480


def launch_index(edition: Edition, slug: str, now: datetime) -> LaunchIndex:
    forecasts = edition.forecasts(slug)
    return LaunchIndex(
        launch=launch_of(forecasts.site) if forecasts else bare_launch(edition, slug),
        days=forecasts.days if forecasts else [],
        utc_offset_minutes=forecasts.utc_offset_minutes(now) if forecasts else 0,
        craft=edition.craft,
        synthetic=bool(forecasts and forecasts.is_synthetic),
        problems=edition.shown_problems(slug),
    )


@dataclasses.dataclass(frozen=True)
class DayAtLaunch:
    """Its methods raise a 404 that names the parameter for which there is no forecast."""

    edition: Edition
    forecasts: Forecasts
    day: date
    choices: Choices
    now: datetime

    def published(self, model: str) -> Profile:
        by_model = {each.model: each for each in self.forecasts.profiles}
        if model not in by_model:
            raise refusal("model", f"this launch has {', '.join(by_model)}", 404)
        return by_model[model]

    def profile(self, model: str, run: datetime | None = None) -> Profile:
        """For a day that the published run has left behind, the archived one that saw it best."""
        if model == LEAD_MODEL:
            if run:
                raise refusal("run", f"name its model in place of {LEAD_MODEL}")
            profiles = self._profiles()
            lead = self._judged(profiles).lead
            return next(each for each in profiles if each.model == lead.model)
        profile: Profile | None = self.published(model)
        if profile and run:
            profile = archived_run(self.edition, profile, run)
            if not (profile and self._is_in(profile)):
                raise refusal("run", f"no such run of {model} is kept for {self.day}", 404)
        elif profile and not self._is_in(profile):
            profile = last_word_on(self.edition, self.forecasts, profile, self.day)
        if profile is None:
            raise refusal("day", f"{model} has no forecast for {self.day}", 404)
        return profile

    def document(self, model: str = LEAD_MODEL, run: datetime | None = None) -> LaunchDay:
        """With a ``run``, that takes the place of the model's published one."""
        profiles = {each.model: each for each in self._profiles()}
        if run:
            profiles[model] = self.profile(model, run)
        judged = self._judged([*profiles.values()])
        return LaunchDay(
            day=self.day,
            sink_mps=judged.lead.sink_mps,
            synthetic=any(report.synthetic for report in judged.models),
            models=[self._model_day(profiles[each.model], each, judged) for each in judged.models],
            agreement=replace(
                judged.agreement, reason=with_labels(judged.agreement.reason, judged)
            ),
            second_opinions=second_opinions(judged.lead, judged),
        )

    def windgram(self, profile: Profile, width_px: int, theme: ThemeName = "light") -> bytes:
        site, beside = self.forecasts.site, []
        for folder in self.edition.other_folders:
            with suppress(AbsentError):
                beside.append(self.edition.source.read(f"{folder}/sites/{site.slug}.json"))
        options = dataclasses.replace(self._chart_options(profile, width_px), theme=theme)
        return chart.render(
            self._as_listed(profile), options, chart.read_companions(beside)
        ).encode()

    def _chart_options(self, profile: Profile, width_px: int) -> chart.ChartOptions:
        return dataclasses.replace(
            self.choices.for_chart(width_px),
            day=self.day,
            launch=self.forecasts.site,
            now=self._judged_at,
            schedule=self.edition.facts(profile.model),
        )

    @property
    def _judged_at(self) -> datetime:
        """A day that has passed is judged as of its end, when its runs were not yet stale."""
        ends = datetime.combine(self.day, time.max, self.forecasts.zone).astimezone(UTC)
        return min(self.now, ends)

    def _as_listed(self, profile: Profile) -> Profile:
        """Under the name and on the clock that the page has."""
        site = self.forecasts.site
        zone = LocalDays(profile, site).zone
        listed = replace(profile.site, name=site.name, time_zone=str(zone) if zone else None)
        return replace(profile, site=listed)

    def _is_in(self, profile: Profile) -> bool:
        return covered_share(profile, self.forecasts, self.day) is not None

    def _profiles(self) -> list[Profile]:
        published = self.forecasts.profiles
        if covering := [*filter(self._is_in, published)]:
            return covering
        archived = (last_word_on(self.edition, self.forecasts, it, self.day) for it in published)
        return [*filter(None, archived)]

    def _judged(self, profiles: list[Profile]) -> found.LaunchDay:
        site, options = self.forecasts.site, self.choices.for_findings
        judged = found.launch_day(
            profiles, self.day, self._judged_at, site, options, self.edition.catalogue
        )
        if judged is None:
            raise refusal("day", f"there is no forecast for {self.day}", 404)
        return judged

    def _model_day(
        self, profile: Profile, report: DayFindings, judged: found.LaunchDay
    ) -> ModelDay:
        site, units, model = self.forecasts.site, UNITS[self.choices.units], profile.model
        drawn = judge(self._as_listed(profile), self._chart_options(profile, USUAL_WIDTH_PX))
        words = self.choices.words
        day = Situation(
            profile, LocalDays(profile, site), self.day, site, self.choices.for_findings
        )
        shown = {step.at for step in drawn.steps}
        is_earlier = profile.run.reference_time < self.published(model).run.reference_time
        return ModelDay(
            run=run_of(model, profile.run.reference_time, self.edition.facts(model)),
            is_torn=not is_earlier and self.edition.is_torn(model, site.slug),
            is_earlier_run=is_earlier,
            members=day.members or None,
            headline=captions.headline(drawn, units),
            alert=captions.alert(drawn, words),
            warnings=captions.warnings(drawn, units),
            facts=[
                Fact(title=it.title, value=it.shown, detail=it.detail, stands_out=it.is_hazard)
                for it in captions.day_facts(drawn, words)
            ],
            outline=outline_of(report, self.forecasts.zone, words, judged),
            reasons=[
                Reason(kind=str(it.__struct_config__.tag), text=it.reason) for it in report.findings
            ],
            hours=[hour_of(day, n) for n, step in enumerate(day.steps) if step.at in shown],
        )
