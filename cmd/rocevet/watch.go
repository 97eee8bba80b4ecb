package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rocevet/rocevet/internal/monitor/exporter"
	"github.com/rocevet/rocevet/internal/monitor/watch"
)

func init() { register(newWatchCommand) }

func newWatchCommand() *cobra.Command {
	var f exporterFlags
	var count uint
	var plain bool
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Show this host's traffic, pause, marks and retries live, with the diagnosis",
		Long: `watch shows each port's rates over the last --interval, and the audit's verdict on the last --window.
In a terminal it fills the screen: q quits, and j and k scroll. Otherwise it prints one block for each sample.`,
		Example: `  rocevet watch
  rocevet watch --interval 10s >watch.log
  rocevet watch --count 5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options(cmd, serverWarmUp)
			if err != nil {
				return err
			}
			options.Log, options.VerdictsOnly = slog.New(slog.DiscardHandler), true
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if plain || count > 0 || !isTerminal(cmd.OutOrStdout()) || !isTerminal(os.Stdin) || os.Getenv("TERM") == "dumb" {
				return watchPlainly(ctx, options, &watch.Log{Out: cmd.OutOrStdout()}, count)
			}
			return watchOn(ctx, options, watch.Terminal{In: os.Stdin, Out: os.Stdout, Colour: new(outputFlags).colour(cmd)})
		},
	}
	f.addSourceTo(cmd, time.Second)
	cmd.Flags().UintVar(&count, "count", 0, "print `N` samples, and exit with the code of the last verdict")
	cmd.Flags().BoolVar(&plain, "plain", false, "print one block for each sample, even in a terminal")
	return cmd
}

func watchOn(ctx context.Context, options exporter.Options, terminal watch.Terminal) error {
	e, err := exporter.New(options)
	if err != nil {
		return err
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.Run(ctx) })
	group.Go(func() error {
		defer quit()
		return terminal.Show(ctx, e.Current)
	})
	return group.Wait()
}

// watchPlainly logs count samples or, if that is zero, all until ctx ends.
func watchPlainly(ctx context.Context, options exporter.Options, log *watch.Log, count uint) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	var samples uint
	ended := make(chan error, 1)
	options.Observe = func(j *exporter.Judgement) {
		if samples++; samples == 1 && j.Err != nil {
			return // Run reports it
		}
		if err := log.Write(j); err != nil {
			ended <- err
			end()
		} else if samples == count {
			ended <- exitFor(j.Verdict())
			end()
		}
	}
	e, err := exporter.New(options)
	if err != nil {
		return err
	}
	if err := e.Run(ctx); err != nil {
		return err
	}
	select {
	case err := <-ended:
		return err
	default:
		if count > 0 {
			return exitIncomplete // interrupted
		}
		return nil
	}
}
