package clickhouse

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/ClickHouse/ch-go"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/internal/chclient"
)

// servers are the one that the URL names, which takes all queries, and the shards. Cubist defines tables and builds
// cuboids on each shard by itself, so the cluster needs no Keeper.
type servers struct {
	entry *chclient.Client

	mu     sync.Mutex
	byHost map[string]*chclient.Client
}

func newServers(address chclient.Address) (*servers, error) {
	entry, err := chclient.New(address, connections)
	return &servers{entry: entry, byHost: map[string]*chclient.Client{address.Host: entry}}, err
}

func (s *servers) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, client := range s.byHost {
		client.Close()
	}
	return nil
}

// shards lists them as they are now.
func (s *servers) shards(ctx context.Context) ([]*chclient.Client, error) {
	cluster := s.entry.Cluster
	if cluster == "" {
		_, err := s.entry.Rows(ctx, "SELECT 1")
		return []*chclient.Client{s.entry}, err
	}
	rows, err := s.entry.Rows(ctx, "SELECT host_name, toString(port), replica_num FROM system.clusters WHERE cluster = "+chclient.Quote(cluster))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("ClickHouse at %s has no cluster named %q in system.clusters", s.entry.Host, cluster)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var shards []*chclient.Client
	for _, row := range rows {
		if row[2].Int() > 1 {
			return nil, fmt.Errorf("cluster %q has replicas, and Cubist keeps one copy of a shard: name a cluster with one replica in each", cluster)
		}
		address := s.entry.Address
		if address.Host = net.JoinHostPort(row[0].Text(), row[1].Text()); s.byHost[address.Host] == nil {
			client, err := chclient.New(address, connections)
			if err != nil {
				return nil, err
			}
			s.byHost[address.Host] = client
		}
		shards = append(shards, s.byHost[address.Host])
	}
	return shards, nil
}

// local names a table of the server that runs the statement.
func (s *servers) local(table string) string {
	return chclient.Identifier(s.entry.Database) + "." + chclient.Identifier(table)
}

// everywhere reads a table, or a view(...), on all shards.
func (s *servers) everywhere(relation string) string {
	if s.entry.Cluster == "" {
		return relation
	}
	return "cluster(" + chclient.Quote(s.entry.Cluster) + ", " + relation + ")"
}

// insertInto starts an INSERT that spreads rows over the shards.
func (s *servers) insertInto(table, shardKey string) string {
	if s.entry.Cluster == "" {
		return "INSERT INTO " + s.local(table)
	}
	return fmt.Sprintf("INSERT INTO FUNCTION cluster(%s, %s)", chclient.QuoteAll([]string{s.entry.Cluster, s.entry.Database, table}), shardKey)
}

// create makes a table on all shards, unless they have it.
func (s *servers) create(ctx context.Context, shards []*chclient.Client, table, definition string) error {
	return onEach(ctx, shards, func(ctx context.Context, shard *chclient.Client) error {
		// CREATE DATABASE needs its grant even if the database exists.
		found, err := shard.Rows(ctx, "EXISTS DATABASE "+chclient.Identifier(s.entry.Database))
		if err == nil && !found[0][0].IsTrue() {
			err = shard.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+chclient.Identifier(s.entry.Database))
		}
		if err != nil {
			return err
		}
		return shard.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+s.local(table)+" "+definition)
	})
}

func onEach(ctx context.Context, shards []*chclient.Client, do func(context.Context, *chclient.Client) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, shard := range shards {
		group.Go(func() error { return do(ctx, shard) })
	}
	return group.Wait()
}

func execOnEach(ctx context.Context, shards []*chclient.Client, sql string, settings ...ch.Setting) error {
	return onEach(ctx, shards, func(ctx context.Context, shard *chclient.Client) error { return shard.Exec(ctx, sql, settings...) })
}
