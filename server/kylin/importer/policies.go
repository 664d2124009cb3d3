package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// policies are written as a project file has them. What is empty is left out.
type policies struct {
	autoMerge                  []string // nil without a partition
	start, volatile, retention string
	notify, events             []string
}

var events = map[string]string{"ERROR": "failed", "SUCCEED": "finished", "DISCARDED": "discarded"}

func (c *cube) readPolicies(at place) {
	declared, p := c.declared, &c.policies
	if c.partition.column != "" {
		c.readRanges(at)
	}
	for _, status := range declared.NotifyOn {
		if event := events[canonical(status)]; event != "" {
			p.events = append(p.events, event)
		}
	}
	if p.events != nil {
		p.notify = slices.DeleteFunc(slices.Clone(declared.Notify), func(address string) bool { return strings.TrimSpace(address) == "" })
	}
	if len(declared.NullStrings) > 0 {
		c.remark("null_string is left out: %q stay what they are at the source.", declared.NullStrings)
	}
	if len(declared.Properties) > 0 {
		c.remark("Kylin's own settings are left out: %s.", strings.Join(slices.Sorted(maps.Keys(declared.Properties)), ", "))
	}
}

func (c *cube) readRanges(at place) {
	declared, p := c.declared, &c.policies
	duration := func(field string, millis metadata.Integer) string {
		if millis < 0 || millis > maxMillis {
			c.fault(at.at("%s", field), "%d is not a length of time in milliseconds", millis)
		}
		return formatMillis(int64(millis))
	}
	p.autoMerge = []string{}
	for _, millis := range declared.AutoMerge {
		if millis != 0 {
			p.autoMerge = append(p.autoMerge, duration("auto_merge_time_ranges", millis))
		}
	}
	p.volatile, p.retention = duration("volatile_range", declared.Volatile), duration("retention_range", declared.Retention)
	if p.retention != "" {
		c.remark("Kylin left rows beyond the retention out of its answers. Here a query that does not rule them out asks the source for them.")
	}
	if declared.Start > 0 {
		p.start = strings.TrimSuffix(time.UnixMilli(int64(declared.Start)).UTC().Format(time.DateTime), " 00:00:00")
		c.remark("partition_date_start is commented out: answers include earlier rows, so with it a query of all time would have to ask the source for them.")
	}
}

// maxMillis is 250 years, which a duration can hold.
const maxMillis = 250 * 365 * 86_400_000

// formatMillis gives "" for 0.
func formatMillis(millis int64) string {
	if millis == 0 {
		return ""
	}
	for _, unit := range []struct {
		name   string
		millis int64
	}{{"d", 86_400_000}, {"h", 3_600_000}, {"m", 60_000}, {"s", 1000}} {
		if millis%unit.millis == 0 {
			return fmt.Sprint(millis/unit.millis, unit.name)
		}
	}
	return fmt.Sprint(millis, "ms")
}
