package input

import (
	"path"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
)

// Reports and plans quote configuration, so a reader would take them for it.
// Those of earlier releases carry no mark, which leaves their names and first lines to tell them by.
var (
	ownName  = lazyregexp.MustCompile(`^\.rocevet-\w+$|.\.(?:apply|rollback)\.\w+$|\.rocevet-.+\.service$`)
	ownStart = lazyregexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:READY|NOT READY|INCOMPLETE): `,
		`# [A-Z ]+: RoCEv2 `,
		`(?s:<!DOCTYPE html>.*<title>[A-Z ]+: RoCEv2 )`,
		`<\?xml .*\n<testsuites name="rocevet"`,
		`\{\s*"schema": ?"rocevet\.(?:report|plan|show|diff|flows|apply|rollback|gate-status)/`,
		`.+ \([\w-]+\): (?:nothing to change|\d+ changes?)\n`,
		`.+\n  kind +(?:host|switch)\n`,
		`#!/bin/sh\n# Prints a transcript of this host`,
		`# HELP roce_`,
		`# The settings of NCCL, RCCL and UCX for this host`,
		`status,rule,device,port,`,
		`device,kind,port,rdma_device,`,
	}, "|") + `)`)
)

// isOwnOutput recognises rocevet's reports, runbooks, plans and scripts.
func isOwnOutput(file, text string) bool {
	const headSize = 1024
	isTranscript := strings.HasPrefix(text, "$ ") || strings.HasPrefix(text, transcriptStart) // which spares a fleet's files the pattern
	return ownName.MatchString(path.Base(file)) || !isTranscript && ownStart.MatchString(strings.TrimSpace(text[:min(len(text), headSize)])+"\n")
}

// runsRocevet recognises the same output within a transcript.
func runsRocevet(block Block) bool {
	return len(block.Args) > 1 && block.Args[0] == "rocevet" && block.Args[1] != "collect"
}
