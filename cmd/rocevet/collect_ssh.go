package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/ssh"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// sshFlags are those of `collect --ssh`.
type sshFlags struct {
	hosts      string
	collection ssh.Collection
}

func (f *sshFlags) addTo(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &f.collection
	flags.StringVar(&f.hosts, "ssh", "", "record the `HOSTS` of a file, or of a list with commas, into the folder after -o")
	flags.IntVar(&c.Parallel, "parallel", 32, "with --ssh, how many hosts are recorded at once")
	flags.DurationVar(&c.Timeout, "timeout", time.Minute, "with --ssh, how long one host may take beyond --window")
	flags.StringVar(&c.SSHConfig, "ssh-config", "", "with --ssh, give ssh this configuration `FILE`")
	flags.BoolVar(&c.Sudo, "sudo", false, "with --ssh, run the script through sudo, which must need no password")
	for _, other := range []string{"script", "hypervisor", "profile"} {
		cmd.MarkFlagsMutuallyExclusive("ssh", other)
	}
}

func (f *sshFlags) readHosts(stdin io.Reader) (hosts []ssh.Host, err error) {
	looksLikeFile := strings.ContainsAny(strings.ReplaceAll(f.hosts, "ssh://", ""), `/\`) ||
		slices.Contains([]string{".txt", ".csv", ".list"}, filepath.Ext(f.hosts))
	switch info, err := os.Stat(f.hosts); {
	case f.hosts != "-" && errors.Is(err, fs.ErrNotExist) && !looksLikeFile:
		return ssh.ParseHosts("--ssh", []byte(f.hosts))
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder: --ssh takes a list of hosts", f.hosts)
	}
	err = input.Walk(f.hosts, stdin, func(file input.File) error {
		data, err := file.ReadAll()
		if err == nil {
			hosts, err = ssh.ParseHosts(file.Path, data)
		}
		return err
	})
	return hosts, err
}

// collect exits as incomplete when a host could not be recorded.
func (f *sshFlags) collect(cmd *cobra.Command, options live.Options, folder string) error {
	c := f.collection
	switch {
	case folder == "" || folder == "-":
		return errors.New("name a folder for the transcripts with -o")
	case c.Parallel < 1 || c.Timeout <= 0:
		return errors.New("--parallel and --timeout must be above zero")
	}
	hosts, err := f.readHosts(cmd.InOrStdin())
	if err != nil {
		return err
	}
	c.Script, c.Folder, c.Timeout = live.Script(options), folder, c.Timeout+options.Window

	stderr, failed := cmd.ErrOrStderr(), 0
	bar := progressbar.NewOptions(len(hosts), progressbar.OptionSetWriter(stderr), progressbar.OptionSetVisibility(isTerminal(stderr)),
		progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = c.Run(ctx, hosts, func(host ssh.Host, err error) {
		if err != nil {
			failed++
			_ = bar.Clear()
			fmt.Fprintf(stderr, "%v: %s\n", host, quote.Terminal(err.Error()))
		}
		_ = bar.Add(1)
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Recorded %d of %d hosts in %s.\n", len(hosts)-failed, len(hosts), quote.Terminal(folder))
	if failed > 0 {
		return exitIncomplete
	}
	return nil
}
