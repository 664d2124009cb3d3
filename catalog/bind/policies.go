package bind

import (
	"errors"
	"net/mail"
	"net/url"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
)

// bindPolicies binds what says when and how a cube is built.
func (c *cube) bindPolicies(declared projectfile.Cube) error {
	refresh, refreshErr := oneOf(declared.Refresh, "refresh", "auto", "manual")
	c.Manual, c.Memory, c.Workers = refresh == "manual", declared.Build.Memory.Value, declared.Build.Workers.Value
	if declared.MaxStaleness != nil {
		c.MaxStaleness = &declared.MaxStaleness.Value
	}
	return errors.Join(refreshErr, c.bindRanges(declared), c.bindShardBy(declared.ShardBy), c.bindNotify(declared.Notify))
}

func (c *cube) bindRanges(declared projectfile.Cube) (err error) {
	c.Start, c.Volatile, c.Retention = catalog.NoStart, declared.Volatile.Value, declared.Retention.Value
	if c.Model.Partition == nil {
		places := []projectfile.Place{declared.Start.Place, declared.Volatile.Place, declared.Retention.Place}
		for _, tier := range declared.AutoMerge {
			places = append(places, tier.Place)
		}
		if i := slices.IndexFunc(places, projectfile.Place.Given); i >= 0 {
			return places[i].Fault("start, auto_merge, volatile_range and retention need a partition, and model %s has none", c.Model.Name).
				Suggest("Add `partition: DATE_COLUMN` to the model.")
		}
		return nil
	}
	if declared.Start.Given() && c.Model.Stream == nil {
		if c.Start, err = c.Model.Partition.ParsePoint(declared.Start.Value); err != nil {
			return declared.Start.Wrap(err)
		}
	}
	if declared.AutoMerge != nil {
		c.AutoMerge = []time.Duration{}
	}
	for _, tier := range declared.AutoMerge {
		if tier.Value == 0 {
			return tier.Fault("a length in auto_merge cannot be 0").Suggest("Write `auto_merge: []` to turn merging off.")
		}
		c.AutoMerge = append(c.AutoMerge, tier.Value)
	}
	slices.Sort(c.AutoMerge)
	c.AutoMerge = slices.Compact(c.AutoMerge)
	return nil
}

func (c *cube) bindShardBy(declared projectfile.Text) error {
	if !declared.Given() {
		return nil
	}
	number, err := c.dimension(declared)
	if err == nil {
		c.ShardBy = c.Attributes[number].Expr
	}
	return err
}

func (c *cube) bindNotify(declared projectfile.Notify) error {
	recipientsErr := each(declared.To, func(to projectfile.Text) error {
		if hook, err := url.Parse(to.Value); err == nil && (hook.Scheme == "http" || hook.Scheme == "https") && hook.Host != "" {
			c.Notify.To = append(c.Notify.To, to.Value)
		} else if address, err := mail.ParseAddress(to.Value); err == nil {
			c.Notify.To = append(c.Notify.To, address.Address)
		} else {
			return to.Fault("this is neither a mail address nor a webhook's http:// or https:// URL")
		}
		return nil
	})
	return errors.Join(recipientsErr, each(declared.Events, func(declared projectfile.Text) error {
		event, err := oneOf(declared, "an event", string(catalog.JobFailed), string(catalog.JobFinished), string(catalog.JobDiscarded))
		c.Notify.Events = append(c.Notify.Events, event)
		return err
	}))
}
