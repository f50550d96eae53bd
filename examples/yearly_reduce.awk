# Prints symbol,year,days,open_sum,close_sum,gain for each key of yearly_map.awk.
function report() {
  if (days) printf "%s,%d,%.2f,%.2f,%.2f\n", key, days, opens / 100, closes / 100, (closes - opens) / 100
}
BEGIN { FS = "\t" }
$1 != key { report(); key = $1; days = opens = closes = 0 }
{ days++; opens += $2; closes += $3 }
END { report() }
