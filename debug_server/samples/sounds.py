"""Short chimes, as WAV files."""

import io
import math
import wave
from functools import cache

_RATE = 8_000
_NOTE_SAMPLES = 1_200
_PENTATONIC_HERTZ = (440, 494, 554, 659, 740)


def chime(number: int) -> bytes:
    """Two rising notes. Neighbouring numbers sound different."""
    return _wav(_PENTATONIC_HERTZ[number % len(_PENTATONIC_HERTZ)])


@cache
def _wav(hertz: int) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, _RATE, 0, "NONE", ""))
        sound.writeframes(_note(hertz) + _note(hertz * 1.5))
    return file.getvalue()


def _note(hertz: float) -> bytes:
    return bytes(
        128 + round(60 * (1 - at / _NOTE_SAMPLES) * math.sin(math.tau * hertz * at / _RATE))
        for at in range(_NOTE_SAMPLES)
    )
