import pytest

from mscfast import _core


def test_the_variable_chooses_the_instruction_set(isa):
    assert _core.instruction_set() == isa


def test_a_kernel_without_a_wide_build_uses_its_widest(isa):
    assert _core.cpu.__name__ == "mscfast._core.cpu_baseline"


def test_an_unsupported_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("MSCFAST_ISA", "avx1024")
    with pytest.raises(ValueError, match=r"avx1024.*baseline"):
        _core.instruction_set()
