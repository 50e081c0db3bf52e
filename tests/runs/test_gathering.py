from moeaelp.execution.gathering import task_notices
from moeaelp.runs.task_files import TaskResult


def test_a_notice_is_counted_once_for_each_split_that_gave_it():
    def task(*notices):
        return TaskResult({}, {}, {}, list(notices))

    results = {
        "split 1": {"ols": task("A."), "ridge": task("A.", "B.")},
        "split 2": {"ols": task("A."), "ridge": task()},
        "split 3": {"ols": task(), "ridge": task()},
    }
    assert task_notices(results) == ["A. (In 2 of 3 fits.)", "B. (In 1 of 3 fits.)"]
