# export/read/load-history.c: a slot is believed, whatever its sequence count says.
s/ || before\.sequence\.sequence % 2//
s/after\.sequence\.sequence != before\.sequence\.sequence/false/
