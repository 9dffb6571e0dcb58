package dev.distlock.manual;

import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;

/** What the slice tests of this package look for. */
@SpringBootConfiguration
@AutoConfigurationPackage
class ShopApplication {

}
