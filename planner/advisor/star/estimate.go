package star

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// group numbers the combinations that some series take.
func (s *Sample) group(series []*Series) (codes []uint32, count int) {
	codes, count = make([]uint32, s.size), min(1, s.size)
	// Each series splits the groups so far. Its rows come value by value, so a group need only know the last value that it met.
	type part struct{ value, number uint32 }
	parts := make([]part, s.size)
	for _, one := range series {
		clear(parts[:count])
		count = 0
		for _, row := range one.rowsByValue() {
			last := &parts[codes[row]]
			if value := one.codes[row] + 1; last.value != value {
				*last, count = part{value, uint32(count)}, count+1
			}
			codes[row] = last.number
		}
		if count == s.size {
			break
		}
	}
	return codes, count
}

func (s *Series) rowsByValue() []uint32 {
	if s.sorted == nil {
		next := make([]uint32, len(s.codes)+1)
		for _, code := range s.codes {
			next[code+1]++
		}
		for code := range s.codes {
			next[code+1] += next[code]
		}
		s.sorted = make([]uint32, len(s.codes))
		for row, code := range s.codes {
			s.sorted[next[code]], next[code] = uint32(row), next[code]+1
		}
	}
	return s.sorted
}

// Distinct estimates how many combinations some expressions take in all of the star's rows: the rows of their cuboid. It
// is the estimator of Chao and Lin for a sample without replacement, and is exact if all rows were drawn.
func (s *Sample) Distinct(exprs ...*tree.Expr) float64 {
	names, series := make([]string, len(exprs)), make([]*Series, len(exprs))
	for i, e := range exprs {
		names[i], series[i] = s.star.SQL(e), s.Of(e)
	}
	slices.Sort(names)
	key := strings.Join(names, "\x00")
	if estimate, known := s.counted[key]; known {
		return estimate
	}
	codes, count := s.group(series)
	sizes := make([]int32, count)
	for _, code := range codes {
		sizes[code]++
	}
	var met [4]float64 // the groups of one row, of two, and of more
	for _, size := range sizes {
		met[min(size, 3)]++
	}
	estimate := float64(count)
	if share := float64(s.size) / s.Rows; share < 1 && met[1] > 0 {
		estimate += met[1] * met[1] / (2*met[2] + met[1]*share/(1-share))
	}
	if len(exprs) > 1 {
		product := 1.0
		for _, e := range exprs {
			product *= s.Distinct(e)
		}
		estimate = min(estimate, product)
	}
	s.counted[key] = estimate
	return estimate
}

// Determines reports whether rows that agree in host also agree in dependent, and enough of them agree to tell.
func (s *Sample) Determines(host, dependent *tree.Expr) bool {
	hosts, dependents := s.Of(host), s.Of(dependent)
	if len(hosts.Values) == 0 || len(dependents.Values) > len(hosts.Values) || 2*len(hosts.Values) > s.size {
		return false
	}
	partner := make([]uint32, len(hosts.Values)) // its code, plus 1
	for row, code := range hosts.codes {
		if partner[code] != 0 && partner[code] != dependents.codes[row]+1 {
			return false
		}
		partner[code] = dependents.codes[row] + 1
	}
	return true
}

// Proof is what a build can be expected to find of a join.
func (s *Sample) Proof(join catalog.Join) catalog.JoinProof {
	proof := catalog.JoinProof{Unique: true, Complete: true, NoOrphans: true}
	var foreign []*Series
	for _, key := range join.Keys {
		foreign = append(foreign, s.Of(key.Foreign))
	}
	partners := s.Of(join.Keys[0].Primary)
	for row := range s.size {
		if isNull := func(one *Series) bool { return one.Values[one.codes[row]].IsNull() }; isNull(partners) {
			proof.Complete, proof.NoOrphans = false, proof.NoOrphans && slices.ContainsFunc(foreign, isNull)
		}
	}
	return proof
}
