"""Running a lesson: applying each page's setup, and checking its goal and claims."""

from functools import partial

from rltui.charts.heatmap_cells import HEATMAP_MODES
from rltui.diagnostics.snapshot import Snapshot
from rltui.lessons import claims
from rltui.lessons.lesson import Lesson, Page, load_course
from rltui.tui.controllers.base import ChartController
from rltui.tui.controllers.messages import (
    AnnouncementPosted,
    LessonEnded,
    LessonStarted,
    PaneFocusRequested,
    PaneRevealRequested,
)
from rltui.tui.dialogs.menu import MenuDialog, MenuRow
from rltui.tui.panes.chart_panes import ChartPanes
from rltui.tui.panes.lesson import LessonPane
from rltui.tui.panes.pickers import AlgorithmPicker
from rltui.tui.panes.settings import SettingsPane
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient
from rltui.tui.widgets.pane import Pane


class LessonController(ChartController):
    """Owns the lesson pane. A page may reveal one of `charts`, and focus `settings_pane` or `algorithm_picker`."""

    def __init__(
        self,
        state: PlaygroundState,
        client: SessionClient,
        dispatcher: Dispatcher,
        charts: ChartPanes,
        settings_pane: SettingsPane,
        algorithm_picker: AlgorithmPicker,
    ) -> None:
        super().__init__(state, client, dispatcher, charts)
        self.pane = LessonPane(self._turn_page)
        self._settings_pane, self._algorithm_picker = settings_pane, algorithm_picker
        self._completed_lessons: set[str] = set()
        self._is_view_pending = False
        self._setup_index = 0  # Of the page whose config was opened last.
        self._result_snapshots: dict[int, Snapshot] = {}  # By page index, the run that each page has described.
        self._checked_run_key: object = None  # Identifies the run and step of the last check of the claims.
        self._are_claims_final = False

    def show_menu(self) -> None:
        """List the course, with the cursor on the first lesson that has not been completed."""
        course = load_course()
        rows = [
            MenuRow(
                f"{number:2}  {lesson.title}",
                "✓" if lesson.name in self._completed_lessons else "",
                lesson.about,
                partial(self.start_lesson, lesson),
            )
            for number, lesson in enumerate(course, 1)
        ]
        if self.pane.lesson:
            rows.append(MenuRow("    Leave this lesson", on_select=self._end_lesson, color="muted"))
        remaining_indices = (index for index, lesson in enumerate(course) if lesson.name not in self._completed_lessons)
        self._show_dialog(MenuDialog("Lessons", rows, initial_index=next(remaining_indices, 0)))

    def start_lesson(self, lesson: Lesson) -> None:
        """Switch to the lesson layout, and open the first page of `lesson`."""
        self._state.is_lesson_active = True
        self._dispatcher.post_message(LessonStarted(self.pane))
        self._charts.plot.select_tab("reward")
        self._settings_pane.select_setting("preset")
        self._result_snapshots.clear()
        self._open_page(lesson, 0)

    def handle_snapshot(self, snapshot: Snapshot) -> None:
        """Check the page's goal and claims against `snapshot`."""
        if (page := self.pane.page) is None:
            return
        if self._is_view_pending:  # Deferred until a snapshot, because a new environment resets the heatmap's view.
            self._is_view_pending = False
            self._select_view(page)
        self._check_claims(snapshot)
        if not page.goal or self.pane.is_goal_reached:
            return
        unmet = next((statement for statement in page.goal if not statement.is_satisfied(snapshot)), None)
        if unmet is None:
            self.pane.is_goal_reached = True
            self._dispatcher.post_message(PaneFocusRequested(self.pane))
            self.pane.redraw_canvas()
        elif snapshot.state == "finished":
            announcement = f"Not yet: this page needs {unmet}. Set that, and press R."
            self._dispatcher.post_message(AnnouncementPosted(announcement))

    def _check_claims(self, snapshot: Snapshot) -> None:
        lesson, page, page_index = self.pane.lesson, self.pane.page, self.pane.page_index
        if lesson is None or page is None or not page.claims:
            return
        history = snapshot.history
        run_key = (snapshot.name, snapshot.config, snapshot.state, snapshot.evaluation, history.steps, history.changes)
        if self._are_claims_final or run_key == self._checked_run_key:
            return
        earlier_indices = [index for index in range(page_index) if lesson.pages[index].claims]
        earlier_snapshot = self._result_snapshots.get(max(earlier_indices, default=-1))
        report = claims.report_contradictions(lesson, page_index, snapshot, earlier_snapshot)
        # A page with a goal asks for another run, so claims that were true when it opened describe the earlier one.
        self._are_claims_final = bool(page.goal) and not report and self._checked_run_key is None
        self._checked_run_key = run_key
        if history.steps and claims.are_premises_met(lesson, page_index, snapshot):
            self._result_snapshots[page_index] = snapshot
        if report and page.goal:
            report += f"\n\n{claims.describe_goal(page.goal, snapshot.config)}"
        self.pane.set_report(report)

    def _should_restore_run(self, lesson: Lesson, page_index: int) -> bool:
        """Return whether going back to `page_index` leads to instructions that do not fit the run on screen."""
        page, snapshot = lesson.pages[page_index], self._state.current_snapshot
        if not (page.goal or page.config):
            return False
        if lesson.get_setup_index(page_index) != self._setup_index:
            return True
        config, variable_names = lesson.get_config(page_index), lesson.get_variable_names(page_index)
        if snapshot is None or not self.pane.report:
            return False
        changed_names = {change.name for change in snapshot.history.changes}
        return bool(changed_names or claims.list_differences(snapshot, config, variable_names))

    def _turn_page(self, offset: int) -> None:
        lesson, page_index = self.pane.lesson, self.pane.page_index + offset
        if lesson and page_index == len(lesson.pages):
            self._completed_lessons.add(lesson.name)
            self._end_lesson()
            self.show_menu()
        elif lesson and page_index >= 0:
            self._open_page(lesson, page_index, is_going_back=offset < 0)

    def _open_page(self, lesson: Lesson, page_index: int, is_going_back: bool = False) -> None:
        page = lesson.pages[page_index]
        opens_config = self._should_restore_run(lesson, page_index) if is_going_back else page.config is not None
        self.pane.open_page(lesson, page_index)
        self._checked_run_key, self._are_claims_final = None, False
        if opens_config:
            self._setup_index = lesson.get_setup_index(page_index)
            self._client.open_config(lesson.get_config(page_index))
        elif snapshot := self._state.current_snapshot:
            self._check_claims(snapshot)
        if page.speed:
            self._client.set_speed(page.speed)
        self._is_view_pending = True
        self._client.request_snapshot()
        focused_pane: Pane = self.pane
        if page.focus == "algorithm":
            focused_pane = self._algorithm_picker
        elif page.focus:
            self._settings_pane.select_setting(page.focus)
            focused_pane = self._settings_pane
        self._dispatcher.post_message(PaneFocusRequested(focused_pane, after_refresh=True))

    def _select_view(self, page: Page) -> None:
        if not page.show:
            return
        pane: Pane = self._charts.world
        if page.show != "world":
            pane = self._charts.heatmap if page.show in (*HEATMAP_MODES, "error") else self._charts.plot
            pane.select_tab(page.show)
        self._dispatcher.post_message(PaneRevealRequested(pane))

    def _end_lesson(self) -> None:
        self.pane.open_page(None)
        self._state.is_lesson_active = False
        self._dispatcher.post_message(LessonEnded())
