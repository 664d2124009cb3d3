package bench

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"
)

// byHand says which hand-made aggregate answers a query, and whether each of its rows that match is a row of the result.
type byHand struct {
	table string
	asIs  bool
}

var ssbByHand = map[string]byHand{
	"q1.1": {"by_week", false}, "q1.2": {"by_week", false}, "q1.3": {"by_week", false},
	"q2.1": {"by_brand", true}, "q2.2": {"by_brand", true}, "q2.3": {"by_brand", true},
	"q3.1": {"by_nations", true}, "q3.2": {"by_cities", true}, "q3.3": {"by_cities", true}, "q3.4": {"by_month_and_cities", true},
	"q4.1": {"by_maker", false}, "q4.2": {"by_category", true}, "q4.3": {"by_city_and_brand", true},
}

var (
	joins   = regexp.MustCompile(`FROM [a-z, ]+\sWHERE (lo_\w+ = \w+key\s+AND )+`)
	groupBy = regexp.MustCompile(`GROUP BY .* ORDER`)
	either  = regexp.MustCompile(`\((\w+) = ([^=]+) OR \w+ = ([^=)]+)\)`)
)

// ways gives a query of the star as two of the aggregate: without a needless GROUP BY, and with it, which is sometimes quicker.
func (h byHand) ways(query string) []string {
	return []string{h.rewrite(query), byHand{table: h.table}.rewrite(query)}
}

func (h byHand) rewrite(query string) string {
	query = joins.ReplaceAllString(query, "FROM "+h.table+" WHERE ")
	query = either.ReplaceAllString(query, "$1 IN ($2, $3)") // PostgreSQL keeps an index-only scan only for this form
	measure := "sum(%s)::bigint"
	if h.asIs {
		query, measure = groupBy.ReplaceAllString(query, "ORDER"), "%s"
	}
	return strings.NewReplacer(
		"sum(lo_revenue)", fmt.Sprintf(measure, "revenues"),
		"sum(lo_extendedprice * lo_discount)", fmt.Sprintf(measure, "discounts"),
		"sum(lo_revenue - lo_supplycost)", fmt.Sprintf(measure, "profits"),
	).Replace(query)
}

// ssbLabels are the values that occur in the data.
type ssbLabels struct{ regions, nations, cities []string }

// variants gives count queries that differ from query and from each other in their literals, and select about as much.
func (l ssbLabels) variants(query string, count int) (queries []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for seen := map[string]bool{query: true}; len(queries) < count; {
		if variant := l.substitutions(random).Replace(query); !seen[variant] {
			seen[variant], queries = true, append(queries, variant)
		}
	}
	return queries
}

func (l ssbLabels) substitutions(random *rand.Rand) *strings.Replacer {
	from := func(low, high int) int { return low + random.IntN(high-low+1) }
	oneOf := func(labels []string) string { return labels[random.IntN(len(labels))] }
	span := func(low, width int) string { return fmt.Sprintf("BETWEEN %d AND %d", low, low+width) }
	year, month, firstYear, maker := from(1992, 1997), time.Month(from(1, 12)), from(1991, 1993), from(1, 4)
	category, brand := fmt.Sprintf("MFGR#%d%d", from(1, 5), from(1, 5)), 10*from(1, 3)+from(0, 2)
	pairs := []string{
		"d_year = 1997 OR d_year = 1998", fmt.Sprintf("d_year = %d OR d_year = %d", year, year+1),
		"d_year >= 1992 AND d_year <= 1997", fmt.Sprintf("d_year >= %d AND d_year <= %d", firstYear, firstYear+5),
		"199401", fmt.Sprintf("%d%02d", year, month),
		"Dec1997", fmt.Sprintf("%.3s%d", month, year),
		"1993", fmt.Sprint(year),
		"1994", fmt.Sprint(year),
		"d_weeknuminyear = 6", fmt.Sprint("d_weeknuminyear = ", from(1, 52)),
		"BETWEEN 26 AND 35", span(from(1, 41), 9),
		"< 25", fmt.Sprint("< ", from(20, 30)),
		"'MFGR#1' OR p_mfgr = 'MFGR#2'", fmt.Sprintf("'MFGR#%d' OR p_mfgr = 'MFGR#%d'", maker, from(maker+1, 5)),
		"MFGR#2221", fmt.Sprint(category, brand),
		"MFGR#2228", fmt.Sprint(category, brand+7),
		"MFGR#2239", fmt.Sprint(category, from(1, 40)),
		"MFGR#12", category,
		"MFGR#14", category,
		"UNITED KI1", oneOf(l.cities),
		"UNITED KI5", oneOf(l.cities),
	}
	for _, discounts := range []string{"BETWEEN 1 AND 3", "BETWEEN 4 AND 6", "BETWEEN 5 AND 7"} {
		pairs = append(pairs, discounts, span(from(0, 8), 2))
	}
	for _, side := range []string{"c", "s"} {
		pairs = append(pairs, side+"_nation = 'UNITED STATES'", side+"_nation = '"+oneOf(l.nations)+"'")
		for _, region := range l.regions {
			pairs = append(pairs, side+"_region = '"+region+"'", side+"_region = '"+oneOf(l.regions)+"'")
		}
	}
	return strings.NewReplacer(pairs...)
}
