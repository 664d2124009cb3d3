package query

import (
	"context"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

var isTrue = &value.Set{Ranges: []value.Range{{Low: value.OfBool(true), High: value.OfBool(true)}}}

// filterOf puts a filter in terms of one part's codes.
func (p *preparer) filterOf(ctx context.Context, part *part, f *storage.Filter) (*kernel.Filter, error) {
	if f == nil {
		return nil, nil
	}
	if f.All == nil && f.Any == nil {
		return p.testOf(ctx, part, f)
	}
	terms, combine, decisive := f.All, kernel.All, kernel.Never
	if f.All == nil {
		terms, combine, decisive = f.Any, kernel.Any, nil
	}
	filters := make([]*kernel.Filter, len(terms))
	for i, term := range terms {
		var err error
		if filters[i], err = p.filterOf(ctx, part, term); err != nil || filters[i] == decisive {
			return filters[i], err
		}
	}
	return combine(filters), nil
}

func (p *preparer) testOf(ctx context.Context, part *part, f *storage.Filter) (*kernel.Filter, error) {
	term, set := f.Term, f.Set
	if set == nil {
		set = isTrue
	} else {
		term.Expr = nil
	}
	v, err := p.viewOf(ctx, part, term)
	if err != nil {
		return nil, err
	}
	codes := codesOf(v.values, set)
	if v.mapping == nil {
		return kernel.Test(v.position, codes, v.size), nil
	}
	identity := []uint32{uint32(v.position)}
	for _, r := range codes.Ranges {
		identity = append(identity, r.Low, r.High)
	}
	id := v.id.Derive(column.Cast[byte](identity))
	test, err := remember(p, id, v.lasting, func() (mappedTest, error) {
		return mappedTest{kernel.Test(v.position, codes.Preimage(v.mapping), v.size), v.size}, nil
	})
	return test.filter, err
}

// mappedTest is a test that took a pass over a dictionary to make.
type mappedTest struct {
	filter *kernel.Filter
	codes  int
}

func (t mappedTest) size() int { return 5 * t.codes }

func codesOf(d *dict.Dictionary, set *value.Set) *kernel.CodeSet {
	codes := &kernel.CodeSet{}
	for _, r := range set.Ranges {
		low, high := uint32(0), d.NullCode()
		if !r.Low.IsNull() {
			low = d.Search(r.Low, r.LowOpen)
		}
		if !r.High.IsNull() {
			high = d.Search(r.High, !r.HighOpen)
		}
		codes.Add(low, high)
	}
	if set.Null && d.Null {
		codes.Add(d.NullCode(), d.NullCode()+1)
	}
	return codes
}
