package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/backup"
)

// orStopped lets a command work on a data directory that no server is running on.
func orStopped(c *client, _ *cobra.Command) { c.worksStopped = true }

// onStopped opens the data directory for a moment, as a server would.
func (c *client) onStopped(work func(admin.Caller) error) error {
	if _, err := os.Stat(c.data.path(sharedFile)); err == nil {
		return fmt.Errorf("%s belongs to a node of a shared catalog: start the node, or name another with --server", c.data)
	}
	if _, err := os.Stat(c.data.path(ownerFile)); err == nil {
		return fmt.Errorf("the data directory %s belongs to a server with --storage: start that server first", c.data)
	}
	var flags serverFlags
	flags.add(pflag.NewFlagSet("", pflag.ContinueOnError), string(c.data), "warn")
	s, err := openParts(&flags, c.notes)
	if err != nil {
		return err
	}
	defer s.close()
	return work(s.As(access.System))
}

func backupCommand() *cobra.Command {
	var catalogOnly bool
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Write the catalog and the cubes to a file, while the server goes on", Args: arguments(1, 1),
		Long: "Write one consistent version of the projects, users and cubes to FILE, or with - to standard output. It holds password\n" +
			"verifiers and the cubes' data, so keep it as safe as the data directory.",
	}
	cmd.Flags().BoolVar(&catalogOnly, "catalog-only", false, "leave the cubes' data out")
	return withClient(cmd, func(c *client, args []string) error {
		if _, err := os.Stat(string(c.data)); c.stopped && err != nil {
			return fmt.Errorf("there is no data directory %s: name one with --data, or a server with --server", c.data)
		}
		return c.save(args[0], func(to io.Writer) error {
			if c.stopped {
				return c.onStopped(func(s admin.Caller) error { return backup.Write(c.ctx, s, to, !catalogOnly) })
			}
			return c.get(fmt.Sprint("/backup?catalog_only=", catalogOnly), to)
		})
	}, orStopped)
}

// save writes a file that only its owner can read, and that is whole or absent.
func (c *client) save(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.out)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: name one, or - for standard output", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	err = write(file)
	length, _ := file.Seek(0, io.SeekCurrent) // it is only shown
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	c.printf("Wrote %s (%s).\n", path, size(length))
	return nil
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Replace the projects and users with those of a backup", Args: arguments(1, 1),
		Long: "Restore FILE, or with - standard input, to a running server or to a data directory, which may be new. The whole backup\n" +
			"is checked before anything changes. Each ${NAME} of its projects must be set in the environment.",
	}
	return withClient(cmd, func(c *client, args []string) error {
		from := c.in
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			from = file
		}
		if entries, _ := os.ReadDir(string(c.data)); !c.stopped || len(entries) > 0 {
			if args[0] == "-" && !c.yes {
				return errors.New("this replaces all projects and users, and standard input cannot answer a question too: pass --yes")
			}
			if err := c.confirm(c.ctx, "This replaces all projects and users"); err != nil {
				return err
			}
		}
		restored, err := c.restore(from)
		if err != nil {
			return err
		}
		return c.show(restored, func() {
			c.printf("Restored the backup of %s. Projects: %s. Users and groups: %d. Segments: %d.\n",
				restored.Taken.Local().Format(time.DateTime), strings.Join(restored.Projects, ", "), restored.Users, restored.Segments)
			if restored.Unfit > 0 {
				c.printf("%d segments were left out, since their source or definition is not the same here. They will be built again.\n", restored.Unfit)
			}
		})
	}, orStopped, yesFlag, jsonFlag)
}

func (c *client) restore(from io.Reader) (restored backup.Restored, err error) {
	if !c.stopped {
		err = c.post("/restore", from, &restored)
		return restored, err
	}
	err = c.onStopped(func(s admin.Caller) error {
		restored, err = backup.Restore(c.ctx, s, from)
		return err
	})
	return restored, err
}

func diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diagnose [FILE.zip]", Short: "Write a bundle for a bug report, with no secrets or row data", Args: arguments(0, 1)}
	return withClient(cmd, func(c *client, args []string) error {
		path := append(args, time.Now().Format("cubist-diagnosis-20060102-150405.zip"))[0]
		return c.save(path, func(to io.Writer) error { return c.api.Do(c.ctx, http.MethodGet, "/diagnosis", nil, to) })
	})
}
