/**
 * Tests that lean on the insides of Spring or Hibernate. They use only the public API,
 * since {@code .ci/consumer} also runs them on Boot 3.5.
 */
package dev.distlock.portable;
