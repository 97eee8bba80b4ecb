# The runbook is opened in a real browser.
LAB_PACKAGES += chromium
