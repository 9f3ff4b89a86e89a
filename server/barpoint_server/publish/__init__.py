"""`barpoint publish`: a static site of a tournament or a contest, and the check of one."""
