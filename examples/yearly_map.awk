# With yearly_reduce.awk, the yearly table as a pair of scripts:
#   quern stream prices.csv --skip 1 --mapper 'awk -f yearly_map.awk' --reducer 'awk -f yearly_reduce.awk'
# The key is a symbol and a year. Prices become cents, which add up exactly.
BEGIN { FS = "," }
$4 == "" || $7 == "" { print "reporter:counter:yearly,missing prices,1" > "/dev/stderr"; next }
{ printf "%s,%s\t%.0f\t%.0f\n", $2, substr($3, 1, 4), 100 * $4, 100 * $7 }
