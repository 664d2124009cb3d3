package draft

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

const (
	maxJoins = 16
	maxDepth = 4
	// maxChecks bounds the joins that are tried on the data for one table, and checkedRows the rows that each is tried on.
	maxChecks   = 40
	checkedRows = 20_000
)

// link is a way from some columns of one table to a unique key of another.
type link struct {
	lookup           *tree.Table
	foreign, primary []int
	likeness         int
	evidence         string
}

// join adds the lookups of a relation, and theirs. path holds the tables that lead to it.
func (d *drafter) join(ctx context.Context, parent *tree.Relation, path []*tree.Table) error {
	if len(path) > maxDepth {
		return nil
	}
	links, err := d.linksOf(ctx, parent.Table)
	if err != nil {
		return err
	}
	// Calendars come first, so that there is always room for them.
	calendars := slices.DeleteFunc(slices.Clone(links), func(l link) bool { return !isCalendar(l.lookup) })
	links = append(calendars, slices.DeleteFunc(slices.Clone(links), func(l link) bool { return isCalendar(l.lookup) })...)
	var lookups []*tree.Relation
	for _, l := range links {
		// Reports go by the facts' own days, not by those on which a customer or a shop came.
		laterCalendar := len(path) > 1 && isCalendar(l.lookup) && d.calendar(nil) != nil
		if len(d.star.Joins) == maxJoins || slices.ContainsFunc(path, l.lookup.Is) || laterCalendar {
			continue
		}
		keys := make([]star.Key, len(l.foreign))
		for i := range keys {
			keys[i] = star.Key{Foreign: parent.Column(l.foreign[i]), Primary: l.primary[i]}
		}
		// A table that plays several roles is named after each.
		var roles []string
		if slices.ContainsFunc(links, func(other link) bool { return other.lookup == l.lookup && other.foreign[0] != l.foreign[0] }) {
			roles = append(roles, stem(plainName(parent.Table, l.foreign[0])))
		} else if parent.Alias == parent.Table.Name {
			roles = append(roles, l.lookup.Name, stem(plainName(parent.Table, l.foreign[0])))
		}
		lookup := d.star.Join(l.lookup, keys, append(roles, parent.Alias+"_"+l.lookup.Name)...)
		join := &d.star.Joins[len(d.star.Joins)-1]
		join.Left = !d.star.Guaranteed(*join)
		lookups, d.evidence[lookup.ID] = append(lookups, lookup), l.evidence
	}
	for _, lookup := range lookups {
		if err := d.join(ctx, lookup, append(slices.Clip(path), lookup.Table)); err != nil {
			return err
		}
	}
	return nil
}

// linksOf gives a table's foreign keys, then for its other columns the links that names suggest and the data confirms.
func (d *drafter) linksOf(ctx context.Context, table *tree.Table) ([]link, error) {
	links, known := d.links[table]
	if known {
		return links, nil
	}
	for _, key := range table.Keys {
		if target := key.References; target != nil {
			links = append(links, link{lookup: d.Schema.Table(target.Schema, target.Table), foreign: key.Columns, primary: target.Columns, evidence: "a foreign key"})
		}
	}
	checks := 0
	for _, guess := range d.guesses(table) {
		taken := slices.ContainsFunc(links, func(l link) bool {
			return holdsAll(l.foreign, guess.foreign) || l.lookup == guess.lookup && holdsAll(guess.foreign, l.foreign)
		})
		if taken || checks == maxChecks || d.isNamesake(table, guess) {
			continue
		}
		checks++
		var err error
		// Two types that the source cannot compare are no join.
		if guess.evidence, err = d.check(ctx, table, guess); err != nil && !sqlerr.Is(err, "42") && !sqlerr.Is(err, "0A") {
			return nil, err
		} else if guess.evidence != "" {
			links = append(links, guess)
		}
	}
	d.links[table] = links
	return links, nil
}

// isNamesake reports whether a link leads from a lookup's own key to that of a much larger table which its name does not
// mean. Two keys that both count from 1 match by chance.
func (d *drafter) isNamesake(table *tree.Table, l link) bool {
	isOwnKey := slices.ContainsFunc(keysOf(table), func(key []int) bool { return slices.Equal(key, l.foreign) })
	return isOwnKey && table != d.star.Fact.Table && 2*d.rows[table] < d.rows[l.lookup] && stem(plainName(table, l.foreign[0])) != subject(l.lookup)
}

func holdsAll(columns, others []int) bool {
	return !slices.ContainsFunc(others, func(column int) bool { return !slices.Contains(columns, column) })
}

// guesses lists the links that could hold, the likeliest first.
func (d *drafter) guesses(table *tree.Table) (guesses []link) {
	for _, lookup := range d.tables {
		if lookup == table || lookup == d.star.Fact.Table || d.rows[lookup] == 0 {
			continue
		}
		for _, key := range keysOf(lookup) {
			guesses = append(guesses, guessLinks(table, lookup, key)...)
		}
		if d.rows[lookup] < d.rows[table] {
			guesses = append(guesses, guessPairs(table, lookup)...)
		}
	}
	rank := func(l link) int { return min(l.likeness, 2)*2 - min(len(l.foreign)-1, 1) }
	// Of several lookups that hold all of a column's values, the smallest fits them best.
	slices.SortStableFunc(guesses, func(a, b link) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(d.rows[a.lookup], d.rows[b.lookup]))
	})
	return guesses
}

func declaredKeys(table *tree.Table) (keys [][]int) {
	for _, key := range table.Keys {
		if key.References == nil {
			keys = append(keys, key.Columns)
		}
	}
	return keys
}

// guessPairs adds a second column to each likely key of a lookup that declares none, as it may only be unique within that.
func guessPairs(table, lookup *tree.Table) (links []link) {
	if declaredKeys(lookup) != nil {
		return nil
	}
	for _, key := range keysOf(lookup) {
		if !slices.ContainsFunc(guessLinks(table, lookup, key), func(l link) bool { return l.likeness == 2 }) {
			continue
		}
		for second := range lookup.Columns {
			if second != key[0] && isKeyName(plainName(lookup, second)) {
				links = append(links, guessLinks(table, lookup, []int{key[0], second})...)
			}
		}
	}
	return links
}

// keysOf gives a table's unique keys, or if it declares none, the columns that look like one.
func keysOf(table *tree.Table) (keys [][]int) {
	if keys = declaredKeys(table); keys != nil {
		return keys
	}
	for i := range table.Columns {
		if name := plainName(table, i); i == 0 || isKeyName(name) && (stem(name) == "" || stem(name) == subject(table)) {
			keys = append(keys, []int{i})
		}
	}
	return keys
}

func guessLinks(table, lookup *tree.Table, key []int) (links []link) {
	whole := link{lookup: lookup, primary: key, likeness: 1}
	for _, primary := range key {
		best, most := -1, 0
		for i, column := range table.Columns {
			name := plainName(table, i)
			isOtherPart := slices.ContainsFunc(key, func(other int) bool { return other != primary && plainName(lookup, other) == name })
			if isOtherPart || slices.Contains(whole.foreign, i) || !joinable(column.Type, lookup.Columns[primary].Type) {
				continue
			}
			score := likeness(name, lookup, primary)
			if score > most {
				best, most = i, score
			}
			// Without a likeness, only what looks like a reference is worth a look at the data.
			if len(key) == 1 && (score > 0 || isKeyName(name) && stem(name) != "" || column.Type.Is(value.Date)) {
				links = append(links, link{lookup: lookup, foreign: []int{i}, primary: key, likeness: score})
			}
		}
		whole.foreign = append(whole.foreign, best)
	}
	if len(key) > 1 && !slices.Contains(whole.foreign, -1) {
		links = append(links, whole)
	}
	return links
}

func joinable(a, b value.Type) bool {
	return a.IsInteger() && b.IsInteger() || a.IsText() && b.IsText() || a.Is(b) && a.HasKey() && !a.IsFloat() && !a.Is(value.Bool)
}

// check tries a link on the data, and says what speaks for it, or nothing if it does not hold. Small numbers are found in
// any list of keys, so a link that no name suggests must also use a good part of a lookup that is not small.
func (d *drafter) check(ctx context.Context, table *tree.Table, l link) (evidence string, err error) {
	var foreign, on []string
	for i, column := range l.foreign {
		name := builtin.QuoteIdentifier(table.Columns[column].Name)
		foreign = append(foreign, name)
		on = append(on, "f."+name+" = l."+builtin.QuoteIdentifier(l.lookup.Columns[l.primary[i]].Name))
	}
	counts, err := d.Query(ctx, fmt.Sprintf(
		"SELECT count(*), count(l.%[1]s), count(DISTINCT l.%[1]s), min(length(l.%[1]s::text)) FROM (SELECT %s FROM %s WHERE %s IS NOT NULL LIMIT %d) f LEFT JOIN %s l ON %s",
		builtin.QuoteIdentifier(l.lookup.Columns[l.primary[0]].Name), strings.Join(foreign, ", "), star.TableSQL(table),
		strings.Join(foreign, " IS NOT NULL AND "), checkedRows, "(SELECT DISTINCT "+primaryNames(l)+" FROM "+star.TableSQL(l.lookup)+")", strings.Join(on, " AND ")))
	if err != nil {
		return "", err
	}
	tried, matched, used := float64(counts[0][0].Int()), float64(counts[0][1].Int()), float64(counts[0][2].Int())
	smallNumbers := table.Columns[l.foreign[0]].Type.IsExact() && counts[0][3].Int() <= int64(len(fmt.Sprint(d.rows[l.lookup])))
	switch {
	case tried == 0, matched < 0.9*tried:
		return "", nil
	case l.likeness > 0:
		evidence = "its name"
	case matched < 0.99*tried, used < 50, smallNumbers && used < 0.3*float64(d.rows[l.lookup]), used == tried:
		return "", nil
	default:
		evidence = "its values alone, so check it"
	}
	if unique, err := d.Unique(ctx, l.lookup, l.primary); !unique {
		return "", err
	}
	return fmt.Sprintf("%s; %s of %s keys tried have a partner", evidence, count(matched), count(tried)), nil
}

func primaryNames(l link) string {
	var names []string
	for _, column := range l.primary {
		names = append(names, builtin.QuoteIdentifier(l.lookup.Columns[column].Name))
	}
	return strings.Join(names, ", ")
}
