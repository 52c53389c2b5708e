from engine.files import replacing_at_last


def test_slow_work_has_no_file_to_leave_behind_until_it_is_whole(tmp_path):
    with replacing_at_last(tmp_path / "reports.pdf") as file:
        file.write(b"half")
        file.flush()
        assert list(tmp_path.iterdir()) == []
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("reports.pdf", b"half")]
