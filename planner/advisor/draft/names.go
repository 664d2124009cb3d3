package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
)

// Names only ever propose: each join that they suggest is checked on the data.

var (
	wordPattern = regexp.MustCompile(`\p{Lu}+[\p{Ll}\pN]*|[\p{Ll}\p{Lo}\pN]+`)
	keyEnding   = regexp.MustCompile(`(?:^|_)(?:id|fk|pk|sk|code|cd|no|nr|uuid)$|key$`)
	tableAffix  = regexp.MustCompile(`^(?:dim|d|lu|lkp|fact|fct|f)_|_(?:dim|lookup)$`)
	// labelEnding matches the numbers that name or rank something, and whose sum means nothing.
	labelEnding = regexp.MustCompile(`(?:^|_)(?:year|quarter|month|week|day|hour|flag|yn|type|status|level|rank|zip|lat|lon|latitude|longitude|version)$|(?:number|num|priority|date)$`)
	personName  = regexp.MustCompile(`cust|user|buyer|visitor|account|client|member|patient|device|session`)
	// groupName matches the labels that reports are most often grouped by.
	groupName    = regexp.MustCompile(`(?:^|_)(?:category|class|brand|type|segment|department|channel|status|gender|region|country|state|city)(?:_name)?$`)
	calendarName = regexp.MustCompile(`(?:^|_)(?:date|day|calendar|cal)(?:_|$)`)
	periodName   = regexp.MustCompile(`(?:^|_)(?:year|quarter|month|qoy|moy)$`)
	// auditName matches the times that say when a row was written, rather than when its event happened.
	auditName = regexp.MustCompile(`(?:^|_)(?:upd|updated?|modified|changed|deleted|loaded|synced|etl)(?:_|$)`)
)

// snake spells CustomerID and "Customer ID" as customer_id.
func snake(name string) string {
	return strings.ToLower(strings.Join(wordPattern.FindAllString(name, -1), "_"))
}

// plainName is a column's name without a prefix that all columns of its table have, as in l_orderkey.
func plainName(table *tree.Table, column int) string {
	prefix, rest, found := strings.Cut(snake(table.Columns[column].Name), "_")
	shared := len(prefix) <= 3 && !slices.ContainsFunc(table.Columns, func(c tree.TableColumn) bool { return !strings.HasPrefix(snake(c.Name), prefix+"_") })
	if found && shared {
		return rest
	}
	return snake(table.Columns[column].Name)
}

func isKeyName(name string) bool { return keyEnding.MatchString(name) }

// stem is what a key's name says that it identifies: customer for customer_id, and nothing for id.
func stem(name string) string { return strings.Trim(keyEnding.ReplaceAllString(name, ""), "_") }

// subject is what one row of a table is: customer for dim_customers.
func subject(table *tree.Table) string {
	name := tableAffix.ReplaceAllString(snake(table.Name), "")
	if base, plural := strings.CutSuffix(name, "ies"); plural {
		return base + "y"
	}
	return strings.TrimSuffix(name, "s")
}

func isCalendar(table *tree.Table) bool { return calendarName.MatchString(subject(table)) }

const shortestAbbreviation = 4

func lastWord(name string) string { return name[strings.LastIndex(name, "_")+1:] }

// likeness says how well a column's name suggests that it refers to a key of a lookup: 2 if it has the key's own name, 1
// if it ends as that does, as its abbreviation or as the lookup's name, and otherwise 0.
func likeness(name string, lookup *tree.Table, key int) int {
	keyName := plainName(lookup, key)
	switch meant := stem(name); {
	case name == keyName && meant != "":
		return 2
	case strings.TrimSuffix(meant, "s") == subject(lookup):
		return 2
	case stem(keyName) != "" && strings.HasSuffix(meant, stem(keyName)), strings.HasSuffix(meant, subject(lookup)):
		return 1
	case len(lastWord(meant)) >= shortestAbbreviation && strings.HasPrefix(stem(keyName), lastWord(meant)):
		return 1
	}
	return 0
}
