package drawing

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cubist-db/cubist/catalog"
)

const wideWidth = 1060

var qualifier = regexp.MustCompile(`\pL\w*\.`)

// Cuboid is a node of a cube's tree. Each comes after its Parent, which is -1 for a root, and before its parent's next child.
type Cuboid struct {
	Parent            int
	Dimensions        string
	Rows, Bytes, Hits int64
}

// Tree draws cuboids as circles, whose area grows with their size and whose colour with their use.
type Tree struct {
	Height  Px
	Links   string
	Nodes   []Mark
	Numbers []Label
	Names   []Label // only if there is room
}

// Cuboids lays out a tree from the top down, with its leaves evenly apart.
func Cuboids(cuboids []Cuboid) (tree Tree) {
	const margin = 34
	leaves, depth := make([]int, len(cuboids)), make([]int, len(cuboids))
	var allLeaves, deepest int
	var largest, hottest int64 = 1, 1
	for i := len(cuboids) - 1; i >= 0; i-- {
		c := cuboids[i]
		leaves[i], largest, hottest = max(1, leaves[i]), max(largest, c.Bytes), max(hottest, c.Hits)
		if c.Parent >= 0 {
			leaves[c.Parent] += leaves[i]
		} else {
			allLeaves += leaves[i]
		}
	}
	for i, c := range cuboids {
		if c.Parent >= 0 {
			depth[i] = depth[c.Parent] + 1
			deepest = max(deepest, depth[i])
		}
	}
	room, level := min(260, (wideWidth-2*margin)/Px(max(1, allLeaves))), min(72, 400/Px(deepest+1))
	smallest := max(1.5, min(9, room/3, level/5))
	biggest := min(level*0.4, smallest*5, max(room/2, 8))
	var links strings.Builder
	passed := 0
	for i, c := range cuboids {
		node := Mark{
			X: wideWidth/2 + room*(Px(passed)+Px(leaves[i]-allLeaves)/2), Y: margin + level*Px(depth[i]),
			R: smallest + (biggest-smallest)*Px(math.Sqrt(float64(c.Bytes)/float64(largest))), Class: "heat-0",
			Title: fmt.Sprintf("%d: %s\n%s rows, %s, %s hits",
				i+1, cmp.Or(c.Dimensions, "the total"), humanize.Comma(c.Rows), humanize.IBytes(uint64(c.Bytes)), humanize.Comma(c.Hits)),
		}
		if c.Hits > 0 {
			node.Class = "heat-" + strconv.Itoa(int(math.Ceil(3*math.Log1p(float64(c.Hits))/math.Log1p(float64(hottest))-1e-9)))
		}
		if i+1 == len(cuboids) || cuboids[i+1].Parent != i {
			passed++
		}
		if c.Parent >= 0 {
			from := tree.Nodes[c.Parent]
			fmt.Fprintf(&links, "M%v %vC%[1]v %[3]v %[4]v %[3]v %[4]v %[5]v", from.X, from.Y, from.Y+level/2, node.X, node.Y)
		}
		if room >= 100 && level >= 60 {
			name := qualifier.ReplaceAllString(cmp.Or(c.Dimensions, "the total"), "")
			tree.Names = append(tree.Names, Label{node.X, node.Y + node.R + 11, shortened(name, int(room*Px(leaves[i])/6.5))})
		}
		if tree.Nodes = append(tree.Nodes, node); node.R >= 8 {
			tree.Numbers = append(tree.Numbers, Label{node.X, node.Y, strconv.Itoa(i + 1)})
		}
	}
	tree.Height, tree.Links = 2.4*margin+level*Px(deepest), links.String()
	return tree
}

// Timeline draws a cube's segments, and the gaps between them, on the axis of its partition.
type Timeline struct {
	Spans  []Mark
	Labels []Label
}

// Segments gives an open end a fixed width.
func Segments(cube *catalog.Cube) (line Timeline) {
	const open = 56
	partition := cube.Model.Partition
	from, to := catalog.NoEnd, catalog.NoStart
	for _, segment := range cube.Segments {
		for _, at := range []int64{segment.Range.From, segment.Range.To} {
			if at != catalog.NoStart && at != catalog.NoEnd {
				from, to = min(from, at), max(to, at)
			}
		}
	}
	x := func(at int64) Px {
		switch {
		case at == catalog.NoStart:
			return 0
		case at == catalog.NoEnd:
			return wideWidth
		case from == to:
			return wideWidth / 2
		}
		return open + (wideWidth-2*open)*Px(at-from)/Px(to-from)
	}
	add := func(r catalog.Range, class, text string) {
		line.Spans = append(line.Spans, Mark{X: x(r.From), W: max(2, x(r.To)-x(r.From)-1.5), Class: class, Title: partition.FormatRange(r) + "\n" + text})
	}
	for _, gap := range catalog.AllTime.Gaps(cube.Segments) {
		add(gap, "gap", "Not built: read from the source")
	}
	var axis Plot
	for _, segment := range cube.Segments {
		switch rows := humanize.Comma(segment.SourceRows) + " source rows"; {
		case segment.Stale:
			add(segment.Range, "stale", "Stale: read from the source")
		case segment.SourceRows == 0:
			add(segment.Range, "vacant", rows)
		default:
			add(segment.Range, "ready", rows)
		}
		for _, at := range []int64{segment.Range.From, segment.Range.To} {
			if at >= from && at <= to {
				axis.label(x(at), partition.FormatPoint(at))
			}
		}
	}
	line.Labels = axis.Labels
	return line
}
