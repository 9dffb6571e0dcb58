/**
 * What the page at {@code /} runs. The browser conducts each scenario: it sends one step
 * to each instance, and the steps report to a timeline in Redis.
 */
@NullMarked
package dev.distlock.sample.demo;

import org.jspecify.annotations.NullMarked;
