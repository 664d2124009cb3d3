package execute

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// pairsAtOnce is how many pairs of rows are tested together.
const pairsAtOnce = 4096

// hashJoin pairs the rows whose keys are equal, which without keys is all, and then tests the other conditions.
type hashJoin struct {
	kind       tree.RelKind
	sides      [2]joinSide
	keyTypes   []value.Type
	nullsMatch []bool
	conditions []*program
}

type joinSide struct {
	rows  step
	in    scope
	width int
	keys  []*program
}

// join compiles r, and gives the conjuncts of where that are left to be tested on its rows.
func (c *compiler) join(r *tree.Relation, where []*tree.Expr) (step, []*tree.Expr) {
	on := tree.Conjuncts(r.On)
	if r.Kind == tree.InnerJoin {
		on, where = append(on, where...), nil
	}
	j := &hashJoin{kind: r.Kind}
	for i, side := range []*tree.Relation{r.Left, r.Right} {
		// A condition on one side alone filters it first, unless the join would then put other rows in their place.
		var own []*tree.Expr
		switch {
		case r.Kind == tree.InnerJoin || r.Kind == tree.LeftJoin && i == 1:
			own, on = takeWithin(on, scopeOf(side))
		case r.Kind == tree.LeftJoin:
			own, where = takeWithin(where, scopeOf(side))
		}
		if j.sides[i].rows, j.sides[i].in = c.from(side, own); j.sides[i].rows == nil {
			return nil, nil
		}
		for _, leaf := range side.Leaves() {
			j.sides[i].width += len(leaf.Columns)
		}
	}
	on = slices.DeleteFunc(on, func(condition *tree.Expr) bool { return c.addKey(j, condition) })
	var possible bool
	if j.conditions, possible = c.programs(on, scopeOf(r)); !possible {
		return nil, nil
	}
	return j.run, where
}

func within(e *tree.Expr, in scope) bool {
	return !e.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Column && in(part) < 0 })
}

func takeWithin(conjuncts []*tree.Expr, in scope) (taken, rest []*tree.Expr) {
	for _, e := range conjuncts {
		if within(e, in) {
			taken = append(taken, e)
		} else {
			rest = append(rest, e)
		}
	}
	return taken, rest
}

// addKey reports whether the condition equates the two sides, and if so makes it a key.
func (c *compiler) addKey(j *hashJoin, condition *tree.Expr) bool {
	nullsMatch := condition.Kind == tree.Not && condition.Args[0].Kind == tree.DistinctFrom
	if nullsMatch {
		condition = condition.Args[0]
	} else if condition.Kind != tree.Operator || condition.Name != "=" {
		return false
	}
	left, right := condition.Args[0], condition.Args[1]
	if !within(left, j.sides[0].in) {
		left, right = right, left
	}
	t := left.Type
	t.Collation = condition.Collation
	if t.IsInteger() && right.Type.IsInteger() {
		t = value.Int8
	} else if !t.Is(right.Type) || !c.env.Schema.Equates(t) {
		return false
	}
	leftKey, rightKey := c.program(left, j.sides[0].in), c.program(right, j.sides[1].in)
	if leftKey == nil || rightKey == nil {
		return false
	}
	j.sides[0].keys, j.sides[1].keys = append(j.sides[0].keys, leftKey), append(j.sides[1].keys, rightKey)
	j.keyTypes, j.nullsMatch = append(j.keyTypes, t), append(j.nullsMatch, nullsMatch)
	return true
}

// eachKey calls visit with the key of each of a side's rows that can have a partner.
func (j *hashJoin) eachKey(run *Run, side int, table value.Table, visit func(row int, key []byte) error) error {
	keys, err := columns(run, j.sides[side].keys, table)
	var key []byte
	for row := 0; row < len(table) && err == nil; row++ {
		key = key[:0]
		matchable := true
		for k, column := range keys {
			matchable = matchable && (j.nullsMatch[k] || !column[row].IsNull())
			key = value.AppendKey(key, j.keyTypes[k], column[row])
		}
		if matchable {
			err = visit(row, key)
		}
	}
	return err
}

func (j *hashJoin) run(run *Run) (value.Table, error) {
	out := joined{hashJoin: j, run: run}
	var err error
	for i, side := range j.sides {
		if out.tables[i], err = side.rows(run); err != nil {
			return nil, err
		}
		out.matched[i] = make([]bool, len(out.tables[i]))
	}
	partners := map[string][]int{}
	err = j.eachKey(run, 1, out.tables[1], func(row int, key []byte) error {
		partners[string(key)] = append(partners[string(key)], row)
		return nil
	})
	if err == nil {
		err = j.eachKey(run, 0, out.tables[0], func(left int, key []byte) error {
			for _, right := range partners[string(key)] {
				if out.pairs = append(out.pairs, [2]int{left, right}); len(out.pairs) < pairsAtOnce {
					continue
				}
				if err := out.flush(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err == nil {
		err = out.flush()
	}
	if err == nil {
		err = out.add(out.unmatched())
	}
	return out.rows, err
}

// joined is a join under way.
type joined struct {
	*hashJoin
	run     *Run
	tables  [2]value.Table
	matched [2][]bool
	pairs   [][2]int // not tested yet
	rows    value.Table
}

// combine makes the rows of the pairs, in which -1 stands for NULLs.
func (j *joined) combine(pairs [][2]int) value.Table {
	table := value.NewTable(len(pairs), j.sides[0].width+j.sides[1].width)
	for i, pair := range pairs {
		if pair[0] >= 0 {
			copy(table[i], j.tables[0][pair[0]])
		}
		if pair[1] >= 0 {
			copy(table[i][j.sides[0].width:], j.tables[1][pair[1]])
		}
	}
	return table
}

func (j *joined) flush() error {
	pairs := j.pairs
	j.pairs = j.pairs[:0]
	if len(j.conditions) > 0 {
		kept, err := passing(j.run, j.conditions, j.combine(pairs))
		if err != nil {
			return err
		}
		pairs = pick(pairs, kept)
	}
	for _, pair := range pairs {
		j.matched[0][pair[0]], j.matched[1][pair[1]] = true, true
	}
	return j.add(pairs)
}

// add declines past the memory limit, as the source may join the same rows without holding them.
func (j *joined) add(pairs [][2]int) error {
	if j.run.hold(len(pairs)*value.RowBytes(j.sides[0].width+j.sides[1].width)) != nil {
		return &Declined{"a join of rolled-up rows needs more than --query-memory"}
	}
	j.rows = append(j.rows, j.combine(pairs)...)
	return j.run.Context.Err()
}

func (j *joined) unmatched() (pairs [][2]int) {
	for side, kept := range []bool{j.kind != tree.InnerJoin, j.kind == tree.FullJoin} {
		for row, matched := range j.matched[side] {
			if kept && !matched {
				pair := [2]int{-1, -1}
				pair[side] = row
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}
