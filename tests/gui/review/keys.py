from PyQt6.QtTest import QTest


def press(analyst, *keys):
    """Sends keys to whatever has the keyboard, as a real keyboard does."""
    for key in keys:
        QTest.keySequence(analyst.window.focusWidget(), key)


def write(analyst, text):
    for letter in text:
        QTest.keyClicks(analyst.window.focusWidget(), letter)
    press(analyst, "Return")


def on_show(analyst):
    """Returns the peak pixels of the chips, in their order on screen."""
    items = analyst.reviewer.queue.items[analyst.reviewer.lineup.shown]
    return list(zip(items["row"].tolist(), items["col"].tolist(), strict=True))


def verdicts(analyst):
    return {(review.row, review.col): review.verdict for review in analyst.document.reviews}
