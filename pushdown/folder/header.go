package folder

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A title that fills few of the columns is told from the header by that alone. One that fills more looks like a header, and
// the header below it like a row. So a lower row is taken only if the signs agree, and a single sign is an error.

// headRow is one of a file's first rows that is not blank.
type headRow struct {
	cells      []string
	line       int // from 1
	afterBlank bool
	spaced     bool // a space follows a delimiter, as in prose
}

const (
	// titleRows is how many rows may stand between a wide title and the header.
	titleRows = 10
	// hintedRows is the same for a header with only a weak sign.
	hintedRows = 3
)

// chooseHeader gives the position of the header among rows. If that is in doubt, rival is the other, and otherwise 0.
func chooseHeader(rows []headRow) (header, rival int) {
	widest := 0
	for _, row := range rows {
		widest = max(widest, filled(row.cells))
	}
	header = max(0, slices.IndexFunc(rows, func(row headRow) bool {
		unnamedIndex := len(row.cells) == 2 && row.cells[0] == "" && widest == 2
		return filled(row.cells)*2 > widest || unnamedIndex
	}))
	for lower := header + 1; lower < min(len(rows), header+1+titleRows); lower++ {
		switch sure, possible := weigh(rows[header:], lower-header); {
		case sure:
			return lower, 0
		case possible && rival == 0:
			rival = lower
		}
	}
	return header, rival
}

// weigh judges whether the row at a position is the header, and the first row therefore a title.
func weigh(rows []headRow, at int) (sure, possible bool) {
	top, row, below := rows[0].cells, rows[at].cells, rows[at+1:]
	if !canHead(rows, at) {
		return false, false
	}
	alone := func(is func([]string) bool) bool {
		return is(row) && len(below) > 0 && !slices.ContainsFunc(slices.Concat(rows[1:at], below), func(r headRow) bool { return is(r.cells) })
	}
	// The signs of a header: words above values, the usual names of columns, and a letter case of its own.
	typed := len(wordsAboveValues(row, below))
	named := alone(isNamed) && count(row, isColumnName) >= count(top, isColumnName)
	// Weaker ones are a single such name, and a word above codes.
	hinted := alone(func(cells []string) bool { return slices.ContainsFunc(cells, isColumnWord) }) || len(below) > 1 && len(wordsAbove(row, below, isCode)) > 0
	styled := len(row) > 1 && len(below) > 1 && alone(isLowerCase) && !isLowerCase(top)
	// The signs of a title: its wording, and a form that sets it apart.
	worded := count(top, titleWording.MatchString)
	if periods := count(top, period.MatchString); periods == 1 { // several are those of a cross table
		worded++
	}
	apart := len(top) != len(row) || filled(top[1:]) < filled(row[1:]) ||
		rows[at].afterBlank && !slices.ContainsFunc(below, func(r headRow) bool { return r.afterBlank })
	prose := rows[0].spaced && !isNamed(top) && strings.Contains(strings.Join(top, ""), " ") &&
		!slices.ContainsFunc(rows[1:], func(r headRow) bool { return r.spaced })

	switch {
	case named:
		return (typed > 0 || apart) && count(row, isColumnName) > count(top, isColumnName), true
	case count(top, isColumnName) > 0 && (at > 1 || !prose):
		return false, false
	case typed > 0:
		return worded > 1 || typed > 1 && (worded > 0 || apart) || worded > 0 && apart, true
	case at > 1 && !rows[at].afterBlank:
		return false, styled || hinted && at < hintedRows
	}
	return worded > 0 && apart && len(top) != len(row), styled || hinted || worded > 0 || (apart || prose) && at == 1
}

// canHead reports whether a row has a name for each column below it, and none that is a value there or anywhere.
func canHead(rows []headRow, at int) bool {
	cells := rows[at].cells
	for i, cell := range cells {
		if cell != "" && slices.Index(cells, cell) < i || isMissing(cell) && cell != "" || isValue(cell) && !year.MatchString(cell) {
			return false
		}
		for j, other := range rows[1:] {
			switch found := other.cell(i); {
			case j+1 == at || found == "":
			case found == cell, j == at && year.MatchString(cell) && year.MatchString(found), j >= at && cell == "" && i > 0:
				return false
			}
		}
	}
	return at+1 == len(rows) || len(rows[at+1].cells) == len(cells)
}

func (r headRow) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// wordsAboveValues gives those of a row that have nothing but numbers, dates or booleans below them.
func wordsAboveValues(row []string, below []headRow) []string { return wordsAbove(row, below, isValue) }

func wordsAbove(row []string, below []headRow, is func(string) bool) (words []string) {
	for i, cell := range row {
		var column []string
		for _, r := range below {
			if !isMissing(r.cell(i)) {
				column = append(column, r.cell(i))
			}
		}
		if len(column) > 0 && count(column, is) == len(column) && cell != "" && !is(cell) {
			words = append(words, cell)
		}
	}
	return words
}

const month = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)`

var (
	valueWording = regexp.MustCompile(`(?i)^([-+−(]?[$€£]?\.?\d[-+\d.,/:'’\pZ)%eTZ]*|true|false|(\d\d?[-. ]+` + month + `|` + month + `\.? \d\d?)[-., ]+\d{4}.*)$`)
	titleWording = regexp.MustCompile(`(?i):$|: |\S (report|export|extract|summary|overview|statement)\b|^(report|export|list) (of|for)\b|^(exported|generated|printed|prepared|as of) .*\d`)
	period       = regexp.MustCompile(`(?i)^(` + month + `|Q[1-4])$|(^|[-./ ])(19|20)\d\d($|[-./ ])`)
	year         = regexp.MustCompile(`^(19|20)\d\d$`)
	lastWord     = regexp.MustCompile(`(\p{Lu}?\p{Ll}+|\p{Lu}+)\PL*$`)
)

var columnWords = strings.Fields(`account address age amount author balance branch brand category city class client code color colour
	comment company cost count country currency customer date day department description discount district email employee field firstname
	gender group id item key kind label language lastname level location manager month name note notes number order owner phone price
	priority product province qty quantity rate rating region revenue role salary sales score segment size sku source state status store
	street supplier surname tag team time timestamp title total town type unit units url user username value vendor weight year zip
	abteilung artikel betrag bezeichnung datum filiale kategorie kunde land menge nachname nummer ort plz preis produkt stadt vorname
	adresse catégorie libellé montant nom pays prénom prix produit région ville
	apellido categoría cidade ciudad città cliente código cognome fecha nombre nome paese país precio prodotto produto
	klant naam plaats`)

func isColumnWord(cell string) bool { return slices.Contains(columnWords, strings.ToLower(cell)) }

// isCode reports whether a cell is like an identifier or an address: A-17, FR, ann@example.com.
func isCode(cell string) bool {
	return strings.ContainsAny(cell, "0123456789@") || cell == strings.ToUpper(cell) && cell != strings.ToLower(cell)
}

func isColumnName(cell string) bool {
	word := lastWord.FindStringSubmatch(cell)
	return word != nil && !titleWording.MatchString(cell) && !period.MatchString(cell) &&
		(isColumnWord(word[1]) || strings.Contains(cell, "_"))
}

func isNamed(row []string) bool {
	return 2*count(row, isColumnName) > filled(row)-count(row, year.MatchString)
}

func isValue(cell string) bool { return valueWording.MatchString(cell) }

func isMissing(cell string) bool { return strings.Contains(missing, "'"+cell+"'") }

func isLowerCase(row []string) bool {
	return filled(row) == count(row, func(cell string) bool {
		first, _ := utf8.DecodeRuneInString(cell)
		return unicode.IsLower(first)
	})
}

func filled(row []string) int { return count(row, func(cell string) bool { return cell != "" }) }

func count(cells []string, is func(string) bool) (n int) {
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}
