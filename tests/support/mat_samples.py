"""One short match, written here as each of four programs would write it."""

GNUBG = """\
; [EventDate "2026.01.02"]

 3 point match

 Game 1
 Zoë : 0                        Bob : 0
  1) 31: 8/5 6/5                 62: 24/18 13/11
  2) 66: 24/18 24/18 13/7* 13/7  66:
  3)  Doubles => 2                Takes
  4) 54: 18/13 13/9              43: 25/21 24/21
      Wins 2 points

 Game 2
 Zoë : 2                        Bob : 0
  1)                             53: 8/3 6/3
  2) 21:                          Wins 1 point

 Game 3
 Zoë : 2                        Bob : 1
  1) 42: 8/4 6/4                  Doubles => 2
  2)  Drops                       Wins 1 point

 Game 4
 Zoë : 2                        Bob : 2
  1) 61: 13/7 8/7
      Wins 1 point
"""
XG = """\
; [Site "eXtreme Gammon"]
; [Player 1 "Bob"]
; [Player 2 "Zoë"]
; [Variation "Backgammon"]
; [CubeLimit "1024"]

3 point match

 Game 1
 Zoë : 0                               Bob : 0
  1) 31: 8/5 6/5                       62: 24/18 13/11
  2) 66: 24/18(2) 13/7*(2)             66: Cannot Move
  3)  Doubles => 2                      Takes
  4) 54: 18/9                          43: Bar/21 24/21
      Wins 2 point

 Game 2
 Zoë : 2                               Bob : 0
  1)                                   53: 8/3 6/3
  2) 21: ????                           Wins 1 point

 Game 3
 Zoë : 2                               Bob : 1
  1) 42: 8/4 6/4                        Doubles => 2
  2)  Drops                             Wins 1 point

 Game 4
 Zoë : 2                               Bob : 2
  1) 61: 13/7 8/7
      Wins 1 point and the match
"""
GALAXY = """\
; [Site "BackgammonGalaxy"]

3 point match

 Game 1
 Zoë : 0                         Bob : 0
  1) 13: 6/5 8/5                 26: 13/11 24/18
  2) 66: 13/7 24/18 13/7 24/18 66:
  3)  Doubles => 2                Takes
  4) 45: 18/13 13/9              34: 25/21 24/21
  5)                              Losses 2 point

      Wins 2 point

 Game 2
 Zoë : 2                         Bob : 0
  1)                             35: 8/3 6/3
  2) 12:
  3)  Losses 1 point              Wins 1 point

 Game 3
 Zoë : 2                         Bob : 1
  1) 24: 8/4 6/4                  Doubles => 2
  2)  Drops                       Wins 1 point

 Game 4
 Zoë : 2                         Bob : 2
  1) 16: 13/7 8/7                 Losses 1 point
"""
STUDIO = """\
; [Site "Backgammon Studio"]

3 point match

 Game 1
 Zoë : 0                                Bob : 0
  1) 31: 8/5 6/5                        62: 24/18 13/11
  2) 66: 24/18(2) 13/7*(2)              66: Cannot Move
  3)  Doubles => 2                       Takes
  4) 54: 18/9                           43: bar/21 24/21
  5)  Wins 2 point

 Game 2
 Zoë : 2                                Bob : 0
  1)                                    53: 8/3 6/3
  2) 21: ????                            Wins 1 point

 Game 3
 Zoë : 2                                Bob : 1
  1) 42: 8/4 6/4                         Doubles => 2
  2)  Drops                              Wins 1 point

 Game 4
 Zoë : 2                                Bob : 2
  1) 61: 13/7 8/7
  2)  Wins 2004 point
  3)
"""


def changed(old, new, text=GNUBG):
    """With the first `old` replaced."""
    assert old in text
    return text.replace(old, new, 1)
