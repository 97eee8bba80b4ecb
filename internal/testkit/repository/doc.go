// Package repository holds the tests that look at the whole tree: which way
// imports run, what is exported, and whether the generated docs are fresh.
// UPDATE_GOLDEN=1 rewrites the generated files.
package repository
