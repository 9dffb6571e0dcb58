package dev.distlock.test;

import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;

/** What a slice test looks for. */
@SpringBootConfiguration
@AutoConfigurationPackage
class TestApplication {

}
