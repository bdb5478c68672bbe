# export/read/load-history.c: a slot's sequence count is not read again after the copy.
s/after\.sequence\.sequence != before\.sequence\.sequence/false/
