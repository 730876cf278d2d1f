from rgbz.training.scoring import taken_for


def test_the_printed_confusion_has_a_row_for_each_class_that_a_truth_was_taken_for():
    columns = ("true class", "bird", "kite", "cup", "person", "no detection")
    counts = [("bird", 1, 2, 0, 0, 3), ("drone", 0, 4, 0, 0, 5), ("background", 6, 0, 7, 8, 0)]
    shown = taken_for([dict(zip(columns, row, strict=True)) for row in counts])
    assert [" ".join(line.split()) for line in shown.splitlines()] == [
        "detected as bird drone background",
        "kite 2 4 0",
        "bird 1 0 6",
        "2 more 0 0 15",
        "no detection 3 5 -",
    ]
