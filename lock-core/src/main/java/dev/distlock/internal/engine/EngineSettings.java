package dev.distlock.internal.engine;

import java.time.Duration;

/** The settings that apply to every lock of this instance. */
public record EngineSettings(String instanceName, Duration commandTimeout, Duration localHandoff) {
}
