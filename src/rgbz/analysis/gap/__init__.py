"""How far renders are from real photos (Dale 2020, chapter 4), with a number on each picture."""
