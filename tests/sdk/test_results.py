import pytest

from plugin.sdk.plugin import Err, Ok, SdkError, TransportError, runtime, unwrap, unwrap_or


def test_results_compare_by_value_match_by_position_and_are_both_truthy():
    assert Ok(1) == Ok(1) != Err(1)
    assert Ok(None)
    assert Err(None)
    match Ok(2).map(str).bind(lambda text: Err(text * 2)).map_err(int).map(str):
        case Err(error):
            assert error == 22
        case other:
            pytest.fail(f"not an Err: {other}")
    with pytest.raises(AttributeError):
        Ok(1).value = 2


def test_unwrapping_an_err_raises_its_own_error_or_gives_the_default():
    error = SdkError("no", code="NO", details=[1], hint="try again", unset=None)
    with pytest.raises(SdkError) as raised:
        unwrap(Err(error))
    assert raised.value is error
    assert (str(error), error.message, error.context) == ("no", "no", {"hint": error.hint})
    with pytest.raises(runtime.ResultError, match="just text"):
        Err("just text").raise_for_err()
    assert (unwrap_or(Err(error), 5), unwrap_or(Ok(None), 5), runtime.must(Ok(1))) == (5, None, 1)


def test_capture_turns_exceptions_into_results():
    assert runtime.capture(lambda: 1) == Ok(1)
    failed = runtime.capture(lambda: 1 / 0)
    assert runtime.match_result(failed, str, type) is TransportError
    assert runtime.is_err(failed)
