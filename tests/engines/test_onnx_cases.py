import pytest

from tests.support import onnx_cases

SHARES = 8


@pytest.mark.parametrize("share", range(SHARES))
def test_every_case_that_passes_in_python_passes_through_nnlap(share):
    cases = [
        case
        for case in onnx_cases.CASES[share::SHARES]
        if onnx_cases.has_plain_tensors(case) and onnx_cases.passes_in_python(case)
    ]
    assert len(cases) > 50
    complaints = {case.name: onnx_cases.complaint_of_nnlap(case) for case in cases}
    assert {name: text for name, text in complaints.items() if text} == {}
